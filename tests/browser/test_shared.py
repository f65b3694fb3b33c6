"""A server for strangers: what each keeps, and what none can reach."""

import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pandas as pd
import pytest

from benchmarks.server import dashboard
from fusion_core import Choices, Recipe, Study, load_dataset, save_study
from tests.made_up import ONCE, QUICK, frame

LINK = "/compare?sample=aml_transplant_180_days&members=logistic,knn,tree&rules=majority,average&repeats=1"


def subject(tab):
    return tab.page.locator(".fl-subject").inner_text()


def test_two_visitors_with_files_of_the_same_name_never_meet(shared_server, new_tab, tmp_path):
    server, tabs = shared_server, {}
    for who, counts in (("first", (20, 30)), ("second", (25, 35))):
        (folder := tmp_path / who).mkdir()
        table = frame(counts).assign(patient_id=[f"{who}{number}" for number in range(sum(counts))])
        table.to_csv(folder / "patients.csv", index=False)
        tabs[who] = new_tab().visit(server.url + LINK.replace("compare", "data")).sees("leaves your computer")
        tabs[who].upload(folder / "patients.csv", f"{sum(counts)} rows")

    leaver = new_tab().visit(server.url + "/setup")
    for tab in (leaver, *tabs.values()):
        tab.control("run").get_by_role("button").click()
    leaver.context.close()
    server.process.children()[-1].kill()  # a worker

    for who, tab in tabs.items():
        tab.sees("Your study: patients").ready().menu("Export")
        workbook = tab.download("Download the workbook", tmp_path / who)
        rows = pd.read_excel(workbook, "Predictions", engine="openpyxl")
        assert rows["patient_id"].str.startswith(who).all()
        assert tab.page.url == server.url + "/export"
        assert not [url for url in tab.requests if "/media/" in url.removeprefix(server.url + "/static/media")]
        token = tab.page.evaluate("JSON.parse(sessionStorage.fusion_lab).token")
        assert len(token) >= 32
        assert token not in str([tab.requests, tab.context.cookies()])

    # Even the same browser, with the same address and cookies, starts afresh in another tab.
    tab.page = tab.context.new_page()
    assert "patients.csv" not in tab.visit(server.url + "/data").sees("In use").text


def test_a_class_starts_from_one_study_and_each_keeps_their_own(new_tab, tmp_path):
    frame().to_csv(table := tmp_path / "age<65.csv", index=False)
    save_study(
        Study.run(load_dataset(table, Choices("outcome", "a")), Recipe(QUICK, validation=ONCE)),
        saved := tmp_path / "class.fusion",
    )
    with ExitStack() as running:
        server = running.enter_context(dashboard("--shared", "--jobs", "1", "--study", str(saved)))
        assert "can see and download all of its rows" in server.log.read_text()
        ann, bob = (new_tab().visit(server.url + "/compare") for _ in range(2))
        assert subject(ann) == subject(bob)
        assert subject(ann).startswith("Starting study: age<65")
        assert ann.verdict == bob.verdict

        ann.menu("Mistakes").choose("threshold_mode", "Youden's index")
        bob.menu("Set up").unfold("member_settings").control("member_tree").click()
        bob.ready().page.reload()
        ann.visit(server.url + "/learn_knn?k=3").visit(server.url + "/mistakes")
        assert "Youden" in ann.shown("threshold_mode")
        assert not bob.ready().unfold("member_settings").control("member_tree").get_by_role("checkbox").is_checked()
        assert "Youden" not in bob.menu("Mistakes").shown("threshold_mode")
        assert ann.menu("Set up").unfold("member_settings").control("member_tree").get_by_role("checkbox").is_checked()

        arrived = []
        bob.menu("Export").press("Confirm the list").page.on(
            "download", lambda file: arrived.append(file.suggested_filename)
        )
        for name in ("Download the report", "Save the study", "Download the script"):
            bob.button(name).click()
        while len(arrived) < 3:
            bob.page.wait_for_event("download")
        assert sorted(name.rpartition(".")[2] for name in arrived) == ["fusion", "html", "py"]
        assert all(name.startswith("age_lt_65") for name in arrived)

        with bob.page.expect_event("load"):  # the tab reloads itself, to leave its old connection behind
            bob.button("Remove my data").click()
        bob.sees("have been removed from the server").ready()
        assert bob.menu("Set up").unfold("member_settings").control("member_tree").get_by_role("checkbox").is_checked()

        bob.context.close()
        running.close()
        with ann.page.expect_websocket():
            running.enter_context(dashboard(port=urlsplit(server.url).port, plain=True))
        ann.menu("Data").sees("Your earlier work is gone")
        assert [handshake(server, host) for host in ("clinic.example", "localhost")] == [b"403", b"101"]


def test_a_link_names_a_sample_study_and_sets_a_visitors_work_aside(shared_server, tab, tmp_path):
    frame().to_csv(path := tmp_path / "mine.csv", index=False)
    tab.visit(shared_server.url + "/data").upload(path, "In use: mine.csv").visit(shared_server.url + LINK)
    assert subject(tab).startswith("Sample: aml_transplant_180_days")
    assert "Your work on mine.csv is set aside" in tab.text
    assert tab.menu("Diversity").page.url == shared_server.url + LINK.replace("compare", "diversity")
    assert len(tab.chart("diversity_heatmap")[0]["text"]) == 3 - 1
    assert "In use: mine.csv" in tab.press("Back to my work").menu("Data").text
    assert tab.page.url == shared_server.url + "/data"
    assert 'no sample "wbdc"' in tab.visit(shared_server.url + "/data?sample=wbdc").text
    assert "wbdc" not in tab.choose("sample", "Leukaemia transplant, 2 years").text


@pytest.mark.parametrize(("which", "status"), [("server", b"403"), ("shared_server", b"101")])
def test_only_a_shared_server_answers_to_another_name(request, which, status):
    assert handshake(request.getfixturevalue(which), "clinic.example") == status
    assert handshake(request.getfixturevalue(which), "localhost") == b"101"


def handshake(server, host):
    """The status with which the server on loopback answers a websocket that calls it ``host``."""
    lines = ["GET /_stcore/stream HTTP/1.1", f"Host: {host}", "Upgrade: websocket", "Connection: Upgrade"]
    lines += ["Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: " + "A" * 22 + "==", "", ""]
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=30) as connection:
        connection.sendall("\r\n".join(lines).encode())
        return connection.recv(100).split()[1]

import pandas as pd

from benchmarks.server import dashboard
from tests.made_up import frame


def test_two_visitors_with_files_of_the_same_name_never_meet(new_tab, tmp_path):
    with dashboard("--shared") as server:
        tabs = {}
        for who, counts in (("first", (20, 30)), ("second", (25, 35))):
            (folder := tmp_path / who).mkdir()
            table = frame(counts).assign(patient_id=[f"{who}{number}" for number in range(sum(counts))])
            table.to_csv(folder / "patients.csv", index=False)
            tabs[who] = new_tab().visit(server.url + "/data").sees("an upload leaves your computer")
            tabs[who].upload(folder / "patients.csv", f"Read {sum(counts)} rows")

        leaver = new_tab().visit(server.url + "/setup")
        for tab in (leaver, *tabs.values()):
            tab.button("Run").click()
        leaver.context.close()
        for worker in server.process.children():
            if "popen_loky" in " ".join(worker.cmdline()):
                worker.kill()
                break
        else:
            raise AssertionError("The server has no worker.")

        for who, tab in tabs.items():
            tab.sees("Blend had an AUC").menu("Export")
            workbook = tab.download("Download the workbook", tmp_path / who)
            rows = pd.read_excel(workbook, "Predictions", engine="openpyxl")
            assert rows["patient_id"].str.startswith(who).all()
            assert tab.page.url == server.url + "/export"
            assert not [url for url in tab.requests if "/media/" in url.removeprefix(server.url + "/static/media")]

        # Even the same browser, with the same address and cookies, starts afresh in another tab.
        tab.page = tab.context.new_page()
        assert "In use: wdbc.csv" in tab.visit(server.url + "/data").text

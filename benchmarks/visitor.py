"""A visitor who talks to the dashboard over its websocket as a browser does, but draws nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.Common_pb2 import FileURLsRequest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.server import Server

_VALUES = {"number_input": "double_value", "checkbox": "bool_value", "fold": "bool_value", "button": "trigger_value"}


class Visitor:
    """Each action returns its seconds, from sending it to the end of the page's script. A traceback raises.

    ``text`` holds the sentences of the last answer, and ``received`` its bytes.
    """

    def __init__(self, socket: ClientConnection, url: str) -> None:
        self._socket, self._url = socket, url
        self._page = self._query = self._session = self.text = ""
        self._controls: dict[str, tuple[str, str]] = {}
        self._polling: Any = None
        self.received = 0

    def open(self, address: str) -> float:
        self._page, _, self._query = address.partition("?")
        return self._redraw(BackMsg())

    def change(self, key: str, value: Any = True) -> float:
        """Set a control, press a button, or open a fold."""
        message, (kind, identity) = BackMsg(), self._controls[key]
        state = message.rerun_script.widget_states.widgets.add(id=identity)
        if kind == "slider":
            state.double_array_value.data.append(value)
        elif kind == "file_uploader":
            state.file_uploader_state_value.uploaded_file_info.add(**value)
        else:
            setattr(state, _VALUES.get(kind, "string_value"), value)
        return self._redraw(message)

    def upload(self, name: str, data: bytes) -> float:
        """Give a file to the page's uploader."""
        start = time.perf_counter()
        asking = BackMsg(
            file_urls_request=FileURLsRequest(request_id=name, file_names=[name], session_id=self._session)
        )
        self._socket.send(asking.SerializeToString())
        while not (offered := self._receive().file_urls_response.file_urls):
            pass
        with requests.Session() as http:
            http.trust_env = False
            token = str(http.get(f"{self._url}/_stcore/health").cookies["_streamlit_xsrf"])
            sent = http.put(self._url + offered[0].upload_url, files={"": (name, data)}, headers={"X-Xsrftoken": token})
            sent.raise_for_status()
        key = [key for key, (kind, _) in self._controls.items() if kind == "file_uploader"][-1]
        self.change(key, {"name": name, "size": len(data), "file_id": offered[0].file_id, "file_urls": offered[0]})
        return time.perf_counter() - start

    def await_results(self) -> float:
        """Poll the progress bar as often as the page asks, until the verdict is shown."""
        start = time.perf_counter()
        while (polling := self._polling) is not None:
            time.sleep(polling.interval)
            self._redraw(BackMsg(rerun_script=ClientState(fragment_id=polling.fragment_id, is_auto_rerun=True)))
        if 'class="fl fl-verdict"' not in self.text:
            raise RuntimeError(f"The run gave no verdict: {self.text}")
        return time.perf_counter() - start

    def _receive(self) -> Any:
        data = self._socket.recv(600, False)
        self.received += len(data)
        return ForwardMsg.FromString(data)

    def _redraw(self, message: BackMsg) -> float:
        message.rerun_script.page_name, message.rerun_script.query_string = self._page, self._query
        start, self.text, self.received = time.perf_counter(), "", 0
        self._socket.send(message.SerializeToString())
        while True:
            reply = self._receive()
            about = reply.WhichOneof("type")
            if about == "script_finished" and reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return time.perf_counter() - start
            if about == "new_session":
                self._session = reply.new_session.initialize.session_id
            elif about == "auto_rerun":
                self._polling = reply.auto_rerun
            elif about == "navigation":
                self._polling = None
                pages, current = reply.navigation.app_pages, reply.navigation.page_script_hash
                self._page = next(page.url_pathname for page in pages if page.page_script_hash == current)
            elif identity := reply.delta.add_block.expandable.id:
                self._controls[identity.rpartition("-")[2]] = "fold", identity
            elif kind := reply.delta.new_element.WhichOneof("type"):
                self._note(kind, getattr(reply.delta.new_element, kind))

    def _note(self, kind: str, element: Any) -> None:
        if kind == "exception":
            raise RuntimeError(f"{self._page}?{self._query}: {element.message}")
        if kind == "html":
            self.text += element.body
        elif identity := getattr(element, "id", ""):
            self._controls[identity.rpartition("-")[2]] = kind, identity


@contextmanager
def visiting(server: Server, address: str) -> Iterator[Visitor]:
    stream = server.url.replace("http", "ws") + "/_stcore/stream"
    with connect(stream, max_size=None, compression=None, proxy=None, open_timeout=60, ping_interval=None) as socket:
        visitor = Visitor(socket, server.url)
        visitor.open(address)
        yield visitor

"""Tools on an MCP server, reached through the official client."""

import asyncio
import json
import os
import shlex
import tempfile
import threading
import weakref
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO
from urllib.parse import urlsplit

from mapro_core.errors import InputError, MaproError
from mapro_core.execution.functions import LONGEST_QUOTE, first_error
from mapro_core.execution.tools.source import ToolError
from mapro_core.models.calls import ToolSpec

if TYPE_CHECKING:
    from mcp import Client

START_SECONDS = 60  # `npx` and `uvx` may first have to fetch the server.
CLOSE_SECONDS = 5
MODEL_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY")


def server_reference(server: str) -> str:
    """The server as it can be started again from any folder: `cd FOLDER && COMMAND`."""
    if is_url(server):
        return server.strip()
    folder, words = _command(server)
    return f"cd {shlex.quote(folder.as_posix())} && {shlex.join(words)}"


class McpTools:
    """A `ToolSource`. The server is started when it is first needed, and ends with this object or the process."""

    identity = None  # Nothing tells whether the server's code has changed.

    def __init__(self, server: str) -> None:
        self._server = server.strip()
        self.name = f"the MCP server {_host_or_program(self._server)}"
        self._lock = threading.Lock()
        self._opened: _Connection | None = None

    def names(self) -> list[str]:
        return list(self._connection().specs)

    def spec(self, tool: str) -> ToolSpec:
        return self._connection().specs[tool]

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED, TextContent

        connection = self._connection()
        try:
            work = connection.client.call_tool(tool, dict(arguments))
            result = asyncio.run_coroutine_threadsafe(work, connection.loop).result()
        except Exception as error:
            if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED:
                raise ToolError(str(error)) from error
            raise MaproError(
                f"The connection to {self.name} was lost in a call to {tool!r}: {_cause(error)}. "
                "Check the server, then resume."
            ) from error
        parts = [part.text if isinstance(part, TextContent) else f"[{part.type}]" for part in result.content]
        if not parts and result.structured_content is not None:
            parts = [json.dumps(result.structured_content, ensure_ascii=False)]
        if result.is_error:
            raise ToolError("\n".join(parts))
        return "\n".join(parts)

    def _connection(self) -> "_Connection":
        with self._lock:
            if self._opened is None:
                self._opened = _Connection(self._server)
                weakref.finalize(self, self._opened.close)
        try:
            self._opened.ready.result(START_SECONDS)
        except Exception as error:
            cause = _cause(error) if self._opened.ready.done() else f"no answer in {START_SECONDS} s"
            self._opened.close()
            raise InputError(
                f"There is no connection to {self.name}: {cause}. Give the command that starts it, or its URL."
            ) from None
        return self._opened


class _Connection:
    """The client is async, so it lives on a thread of its own."""

    client: "Client"

    def __init__(self, server: str) -> None:
        self.specs: dict[str, ToolSpec] = {}
        self.ready: Future[None] = Future()
        self.loop = asyncio.new_event_loop()
        self._task = self.loop.create_task(self._serve(server))
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        with suppress(RuntimeError):  # The loop has ended already.
            self.loop.call_soon_threadsafe(self._task.cancel)
        if threading.current_thread() is not self._thread:
            self._thread.join(CLOSE_SECONDS)

    def _run(self) -> None:
        with suppress(asyncio.CancelledError):
            self.loop.run_until_complete(self._task)
        self.loop.close()

    async def _serve(self, server: str) -> None:
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                async with _client(server, log) as self.client:
                    await self._list_tools()
                    self.ready.set_result(None)
                    await asyncio.Event().wait()
            except Exception as error:
                log.seek(0)
                last_logged = log.read().strip().rpartition("\n")[2]
                if not self.ready.done():
                    self.ready.set_exception(RuntimeError(last_logged) if last_logged else error)

    async def _list_tools(self) -> None:
        cursor = None
        while True:
            page = await self.client.list_tools(cursor=cursor)
            self.specs.update((t.name, ToolSpec(t.name, t.description or "", t.input_schema)) for t in page.tools)
            if not (cursor := page.next_cursor):
                return


def _client(server: str, log: TextIO) -> "Client":
    from mcp import Client, StdioServerParameters, stdio_client

    if is_url(server):
        return Client(server)
    folder, (program, *arguments) = _command(server)
    if Path(program).name != program:
        program = str(folder / program)  # Windows would look for it from our own folder.
    environment = {name: value for name, value in os.environ.items() if name not in MODEL_KEYS}
    parameters = StdioServerParameters(command=program, args=arguments, env=environment, cwd=folder)
    return Client(stdio_client(parameters, log))


def is_url(server: str) -> bool:
    return server.strip().lower().startswith(("http://", "https://"))


def _host_or_program(server: str) -> str | None:
    """The rest of an address or a command may hold a secret."""
    if is_url(server):
        return urlsplit(server).hostname
    _, words = _command(server)
    return words[0]


def _command(server: str) -> tuple[Path, list[str]]:
    """The folder in which the server starts, and the words that start it. No shell runs them."""
    match _words(server):
        case ["cd", folder, "&&", program, *arguments]:
            return Path(folder).expanduser().absolute(), [program, *arguments]
        case words:
            return Path.cwd(), words


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"The command of the MCP server cannot be read: {error}. Check its quotes.") from None
    if not words:
        raise InputError("The MCP server is not named. Give the command that starts it, or its URL.")
    return words


def _cause(error: BaseException) -> str:
    error = first_error(error)
    return (str(error) or type(error).__name__)[:LONGEST_QUOTE].rstrip(".")

"""What the benchmarks share: a Krawl on a data folder of its own, and timing."""
import gzip
import json
import os
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def load_set(eval_folder: str, name: str) -> tuple[list[str], list[str]]:
    """The documents and questions of one of the scorer's retrieval sets."""
    data = json.loads(gzip.decompress(Path(eval_folder, f"data/retrieval/{name}.json.gz").read_bytes()))
    return [each["text"] for each in data["docs"]], [each["question"] for each in data["questions"]]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def percentile(share: int, times: list[float]) -> float:
    return sorted(times)[min(len(times) * share // 100, len(times) - 1)]


def repeat_recording(eval_folder: str, minutes: int, path: Path) -> Path:
    """The scorer's first recording, over and over. It needs ffmpeg on the path."""
    source = min(Path(eval_folder, "data/speech").glob("*.m4a"))
    command = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", str(source), "-t", str(60 * minutes)]
    subprocess.run([*command, "-c", "copy", str(path)], check=True, stdin=subprocess.DEVNULL)
    return path


class Krawl:
    def __init__(self, program: str, folder: Path, settings: dict[str, str]) -> None:
        self.program, self.folder = program, folder
        own = {"KRAWL_DATA_DIR": f"{folder}/data", "KRAWL_CONFIG": os.devnull, "KRAWL_LISTEN": "127.0.0.1:0"}
        self.environment = os.environ | own | {"KRAWL_LOG": "krawl=warn"} | settings

    def run(self, *arguments: str) -> dict[str, Any]:
        """The first line that it prints."""
        output = subprocess.check_output([self.program, *arguments, "--json"], env=self.environment)
        return dict(json.loads(output.partition(b"\n")[0] or "{}"))

    @contextmanager
    def serving(self) -> Iterator[tuple[int, Callable[[str, str], bytes]]]:
        """The process's id, and a way to get a page or post a form, signed in."""
        with subprocess.Popen([self.program, "serve", "--json"], env=self.environment, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                origin = "http://" + json.loads(server.stdout.readline())["listen"]
                browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
                token = self.run("tokens", "new", "bench")["token"]
                browser.addheaders = [("Origin", origin), ("Authorization", f"Bearer {token}")]
                browser.open(f"{origin}/sign-in", self.run("web")["link"].split("?")[1].encode())
                yield server.pid, lambda path, form: bytes(browser.open(origin + path, form.encode() or None).read())
            finally:
                server.terminate()

    def server(self, name: str) -> tuple[int, int]:
        """The process id and port of a local server that is running."""
        process, port = (self.folder / f"data/servers/{name}.pid").read_text().split()
        return int(process), int(port)

    def sql(self, statements: str) -> str:
        process, port = self.server("postgres")
        secret = (self.folder / "data/servers/secret").read_text()
        psql = Path(f"/proc/{process}/exe").resolve().with_name("psql")
        url = f"postgres://krawl:{secret}@127.0.0.1:{port}/postgres"
        return subprocess.check_output([psql, url, "-qAt", "-vON_ERROR_STOP=1"], input=statements, text=True).strip()


@contextmanager
def fresh(program: str, **settings: str) -> Iterator[Krawl]:
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        yield Krawl(program, Path(scratch), settings)

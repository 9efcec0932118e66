"""Lists the files under the given paths, and runs a job on each, on all cores."""

import logging
import os
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lc_middleware_kit.command.jobs import STDIN, File, Job, Outcome, shown
from lc_middleware_kit.command.progress import Progress

_HISTORY_FOLDERS = (".git", ".hg", ".svn")
# About the work that starting a process and loading its dictionaries costs.
_BYTES_WORTH_A_POOL = 300_000
_BYTES_A_FILE = 1_000


def quiet_parsers() -> None:
    """What a parser says of a broken file may quote it."""
    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="openpyxl")


def files_in(paths: Sequence[str], exclude: Sequence[str], on_error: Callable[[str], None]) -> Iterator[File]:
    """Each file that is named, and the regular files in each folder, in order of name."""

    def is_wanted(path: Path, root: str) -> bool:
        return not any(fnmatch(n, glob) for glob in exclude for n in (path.name, str(path.relative_to(root))))

    def report(error: OSError) -> None:
        on_error(shown(f"{error.filename}: {error.strerror}"))

    for path in dict.fromkeys(paths):
        if path == STDIN or not os.path.isdir(path):
            size = os.path.getsize(path) if path != STDIN and os.path.isfile(path) else 0
            yield File(path, os.path.basename(path), size)
            continue
        for folder, folders, names in os.walk(path, onerror=report):
            folders[:] = sorted(
                name
                for name in folders
                if name not in _HISTORY_FOLDERS and is_wanted(Path(folder, name), path)
            )
            for file in (Path(folder, name) for name in sorted(names)):
                if is_wanted(file, path) and os.path.isfile(file):
                    yield File(
                        os.path.join(folder, file.name), str(file.relative_to(path)), file.stat().st_size
                    )


def run(job: Job, files: list[File], processes: int, progress: Progress) -> Iterator[Outcome]:
    """Write each file's output to standard output, in the order of the files."""
    work = sum(file.size + _BYTES_A_FILE for file in files)
    processes = min(processes, len(files))
    if processes > 1 and work > _BYTES_WORTH_A_POOL and all(file.path != STDIN for file in files):
        yield from _in_processes(job, files, processes, progress)
        return
    is_terminal = sys.stdout.isatty()

    def write(text: str) -> None:
        if is_terminal:
            progress.clear()
        sys.stdout.write(text)

    for file in files:
        yield job.run(file, write, progress.show)
        progress.finish_file(file.size)


def _in_processes(job: Job, files: list[File], processes: int, progress: Progress) -> Iterator[Outcome]:
    with TemporaryDirectory() as folder:
        pool = ProcessPoolExecutor(processes, initializer=quiet_parsers)
        try:
            outputs = [os.path.join(folder, str(number)) for number in range(len(files))]
            batch = min(len(files) // (8 * processes) + 1, 32)
            outcomes = pool.map(partial(_to_file, job), files, outputs, chunksize=batch)
            for file, output, outcome in zip(files, outputs, outcomes, strict=True):
                if sys.stdout.isatty() and outcome.findings:
                    progress.clear()
                with open(output, encoding="utf-8", newline="") as text:
                    shutil.copyfileobj(text, sys.stdout)
                os.remove(output)
                yield outcome
                progress.finish_file(file.size)
        finally:
            pool.shutdown(cancel_futures=True)


def _to_file(job: Job, file: File, output: str) -> Outcome:
    """A large file's findings would not fit in a message between processes."""
    with open(output, "w", encoding="utf-8", errors="backslashreplace", newline="") as text:
        return job.run(file, text.write, lambda read: None)

"""The arguments and exit codes of `lc-kit`."""

import os
import secrets
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path
from textwrap import fill

from lc_middleware_kit._tracebacks import error_kind, error_place
from lc_middleware_kit.command.document import Rules, check
from lc_middleware_kit.command.jobs import STDIN, Job, Mask, Scan
from lc_middleware_kit.command.progress import Progress
from lc_middleware_kit.command.runner import files_in, quiet_parsers, run
from lc_middleware_kit.detection import PII_TYPES
from lc_middleware_kit.errors import ConfigurationError, KitError
from lc_middleware_kit.masking.keys import KEY_VARIABLE, Keyring
from lc_middleware_kit.masking.policy import Action

_CLEAN, _FOUND, _ERROR, _INTERRUPTED = 0, 1, 2, 130

_SCAN = """\
  lc-kit scan exports/ 名簿.xlsx
  lc-kit scan --json --types email,phone_number logs/
  lc-kit scan . --exclude '*.png' --exclude node_modules
"""
_MASK = """\
  lc-kit mask 顧客.csv > masked.csv
  cat inquiry.eml | lc-kit mask -
  lc-kit mask inbox/ --output-dir masked/
"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    options = _parser().parse_args(arguments)
    quiet_parsers()
    try:
        code = _run(options)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # The reader has had enough, as `head` does. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (KitError, OSError) as error:
        _say(str(error))
    except Exception as error:  # Python would exit with 1, which means findings, and might print a value.
        _say(f"stopped by {error_kind(error)} at {error_place(error)}")
    return _ERROR


def _run(options: Namespace) -> int:
    job, errors = _job(options), list[str]()
    files = list(files_in(options.paths, options.exclude, errors.append))
    for error in errors:
        _say(error)
    progress = Progress(len(files), sum(file.size for file in files))
    findings, failures = 0, len(errors)
    try:
        for outcome in run(job, files, options.jobs, progress):
            findings, failures = findings + outcome.findings, failures + len(outcome.errors)
            for error in outcome.errors:
                progress.clear()
                _say(error)
    finally:
        progress.clear()
    if options.command == "scan" and sys.stderr.isatty():
        _say(f"files: {len(files):,}, findings: {findings:,}, not read: {failures:,}")
    return _ERROR if failures else _FOUND if findings else _CLEAN


def _job(options: Namespace) -> Job:
    actions: dict[str, Action] = {name: "ignore" for name in PII_TYPES if name not in options.types}
    check(rules := Rules(actions, tuple(options.allow), options.encoding))
    if options.command == "scan":
        return Scan(rules, options.json)
    paths = options.paths
    if options.output_dir is None and (len(paths) > 1 or (paths != [STDIN] and os.path.isdir(paths[0]))):
        raise ConfigurationError("to mask a folder or several files, give --output-dir")
    if options.output_dir is not None and STDIN in paths:
        raise ConfigurationError("standard input is masked to standard output, so leave out --output-dir")
    Keyring(None)  # It refuses a weak key, under the variable's name.
    return Mask(rules, os.environ.get(KEY_VARIABLE) or secrets.token_hex(32), options.output_dir)


def _say(message: str) -> None:
    sys.stdout.flush()
    print(f"lc-kit: {message}", file=sys.stderr)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lc-kit",
        description="Find or mask personal data in text, CSV, mail, Word, Excel and PDF files.",
        epilog=f"examples:\n{_SCAN}{_MASK}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)
    types = fill(f"types: {', '.join(PII_TYPES)}", 78, subsequent_indent="  ")

    def add(name: str, summary: str, details: str, examples: str) -> ArgumentParser:
        command = commands.add_parser(
            name,
            help=summary,
            description=fill(f"{summary.capitalize()}. {details}", 78),
            epilog=f"{types}\n\nexamples:\n{examples}",
            formatter_class=RawDescriptionHelpFormatter,
        )
        option = command.add_argument
        option("paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input")
        option("--types", type=_types, default=PII_TYPES, help="only these types, with commas between")
        option("--allow", action="append", default=[], metavar="VALUE", help="leave this value alone")
        option("--exclude", action="append", default=[], metavar="GLOB", help="skip these files and folders")
        option("--encoding", type=_encoding, help="of plain text (default: told from the bytes)")
        option("--jobs", type=_count, default=_cores(), metavar="N", help="processes (default: all cores)")
        return command

    scan = add(
        "scan",
        "list findings by file, place and type",
        "Values are never shown. Exits with 0 for no finding, 1 for some, and 2 if anything was not read.",
        _SCAN,
    )
    scan.add_argument("--json", action="store_true", help="write one JSON object a line")
    mask = add(
        "mask",
        "write a file's text with its values masked",
        f"The output is UTF-8. With {KEY_VARIABLE} set, a value gets the same placeholder in every run. "
        "Exits with 0, or with 2 if anything could not be read.",
        _MASK,
    )
    mask.add_argument("--output-dir", type=Path, metavar="DIR", help="write here; no file is overwritten")
    return parser


def _types(given: str) -> list[str]:
    names = given.replace(",", " ").lower().split()
    if not names or not set(names) <= set(PII_TYPES):
        raise ArgumentTypeError(f"{given!r} is not a list of: {', '.join(PII_TYPES)}")
    return names


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"{name!r} is no text encoding; try cp932, euc_jp or latin_1") from None
    return name


def _count(given: str) -> int:
    if not given.isdecimal() or int(given) < 1:
        raise ArgumentTypeError(f"{given!r} is not a whole number from 1 up")
    return int(given)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

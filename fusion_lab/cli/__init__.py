"""The ``fusion-lab`` command."""

import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from fusion_core.findings import FusionError
from fusion_lab.cli.arguments import build_parser
from fusion_lab.importing import import_and_freeze
from fusion_lab.text.remedy_flags import with_flags
from fusion_lab.work.stopping import prompt_interrupt, tidy_exit


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake gives exit code 2 and one message on standard error."""
    arguments = build_parser().parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # names may be in any alphabet, whatever the terminal's locale
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        # Each command has a module of its own, so it loads only the libraries that it needs.
        with tidy_exit(), prompt_interrupt() if arguments.command else nullcontext():
            import_and_freeze(f"fusion_lab.cli.{arguments.command or 'launch'}").run(arguments)
        sys.stdout.flush()
    except FusionError as error:
        print(f"fusion-lab: {with_flags(str(error), error.remedies)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0

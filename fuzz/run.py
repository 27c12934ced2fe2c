"""Fuzzes one target with atheris, and keeps an input for each kind of failure that it finds."""

import argparse
import ctypes
import resource
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path

import atheris

# A core from `fuzz/build` reports its coverage to libFuzzer, so it must find those symbols.
ctypes.CDLL(find_spec("atheris.core_with_libfuzzer").origin, ctypes.RTLD_GLOBAL)

with atheris.instrument_imports(include=["treekernels"]):
    from targets import SEEDS, TARGETS

MAX_BYTES = 4 << 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("folder", type=Path, help="for the corpus and the findings")
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_args()
    corpus = arguments.folder / arguments.target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[arguments.target]):
        (corpus / f"seed-{number}").write_bytes(seed)
    seen = set()

    def attempt(data: bytes) -> None:
        try:
            TARGETS[arguments.target](data)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in Rust is no Exception.
            place = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if kind not in seen:
                seen.add(kind)
                (arguments.folder / f"{arguments.target}-{kind}").write_bytes(data)
                print(f"FOUND {kind}: {error!s:.200}", flush=True)

    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    limits = [f"-max_total_time={arguments.seconds}", "-timeout=10", "-max_len=1024"]
    # Under atheris a process grows by kilobytes a run, and passes the default of 2 GB in minutes.
    limits.append(f"-rss_limit_mb={MAX_BYTES >> 20}")
    flags = [sys.argv[0], str(corpus), f"-artifact_prefix={corpus}-", *limits]
    atheris.Setup(flags, attempt, internal_libfuzzer=True)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

"""`treekernels predict -o` on long tables: its time, and that its memory stays flat. Linux only."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import treekernels as tk
from harness import cpu_time, in_fresh_process, print_header, print_row
from treekernels.cli import main as command

TEXTS, LABELS = ["play some jazz", "book a table"], ["music", "food"]
BLOCK = 100_000


def blocks(count: int) -> Iterator[dict[str, list[str]]]:
    for start in range(0, count, BLOCK):
        numbers = range(start, min(count, start + BLOCK))
        yield {"id": [f"{n:09}" for n in numbers], "text": [f"{TEXTS[n % 2]} {n}" for n in numbers]}


def write(path: Path, count: int) -> None:
    if path.suffix == ".parquet":
        import pyarrow as pa  # Only here, so that other formats' peaks leave it out.
        import pyarrow.parquet as pq

        with pq.ParquetWriter(path, pa.table(next(blocks(1))).schema) as writer:
            for block in blocks(count):
                writer.write_table(pa.table(block))
        return
    is_csv = path.suffix == ".csv"
    row = "{},{}\n" if is_csv else '{{"id": "{}", "text": "{}"}}\n'
    with path.open("w") as file:
        file.write("id,text\n" * is_csv)
        for block in blocks(count):
            file.writelines(map(row.format, *block.values()))


def last_row(path: Path) -> list[str]:
    if path.suffix == ".parquet":
        from pyarrow.parquet import ParquetFile

        table = ParquetFile(path)
        return [column[-1].as_py() for column in table.read_row_group(table.num_row_groups - 1)]
    with path.open("rb") as file:
        file.seek(-200, 2)
        line = file.read().decode().splitlines()[-1]
    return line.split(",") if path.suffix == ".csv" else list(json.loads(line).values())


def predict(*arguments: str) -> tuple[float, int]:
    return cpu_time(lambda: command(["predict", *arguments, "-j", "1"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--formats", nargs="+", default=["csv", "jsonl", "parquet"])
    arguments = parser.parse_args()
    print_header("Tables in, tables out", "Format", "Rows", "CPU seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        model = tk.SVC(tk.SpectrumKernel(1, tokens="words")).fit(TEXTS, LABELS)
        tk.save(model, model_path := f"{folder}/model.tkm")
        for name in arguments.formats:
            given, answers = Path(folder, f"in.{name}"), Path(folder, f"out.{name}")
            for count in arguments.rows:
                write(given, count)
                job = predict, model_path, str(given), "-o", str(answers)
                (seconds, status), megabytes = in_fresh_process(*job)
                assert status == 0
                assert last_row(answers)[::2] == [f"{count - 1:09}", LABELS[(count - 1) % 2]]
                print_row(name, f"{count:,}", seconds, megabytes)


if __name__ == "__main__":
    main()

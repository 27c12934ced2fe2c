"""`treekernels predict` on long files: its time, and that its memory stays flat. Linux only."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import cycle, islice
from pathlib import Path

import treekernels as tk
from harness import cpu_time, data_path, in_fresh_process, print_header, print_row, run_named_job
from treekernels.cli import main as command

TEXTS, LABELS = ["play some jazz", "book a table"], ["music", "food"]
BLOCK = 100_000
FORMATS = {"CSV": "csv", "JSON Lines": "jsonl", "Parquet": "parquet"}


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


def predict(printed: Path, *arguments: object) -> float:
    with printed.open("w") as file, redirect_stdout(file):
        seconds, status = cpu_time(lambda: command(["predict", *map(str, arguments), "-j", "1"]))
    assert status == 0
    return seconds


def tables() -> None:
    columns = "Peak MB for a million rows", "For ten million", "CPU seconds for ten million"
    print_header("", "Format", *columns)
    with tempfile.TemporaryDirectory() as folder:
        model, printed = Path(folder, "model.tkm"), Path(folder, "printed")
        tk.save(tk.SVC(tk.SpectrumKernel(1, tokens="words")).fit(TEXTS, LABELS), model)
        for name, ending in FORMATS.items():
            given, answers, peaks = Path(folder, f"in.{ending}"), Path(folder, f"out.{ending}"), []
            for count in (1_000_000, 10_000_000):
                write(given, count)
                seconds, peak = in_fresh_process(predict, printed, model, given, "-o", answers)
                assert last_row(answers)[::2] == [f"{count - 1:09}", LABELS[(count - 1) % 2]]
                peaks.append(peak)
            print_row(name, *peaks, seconds)


def trees_and_dna() -> None:
    """Each file repeats its model's training set."""
    dna = tk.GappedKmerKernel(weights="truncated", half_life=50)
    jobs = {
        "TREC's trees, SST": ("trec/const.train.tsv", tk.SubsetTreeKernel(), "in.mrg", "{}\n"),
        "EP300's DNA": ("strings/EP300.train.fasta", dna, "in.fa", ">name\n{}\n"),
    }
    columns = "Peak MB for 100,000", "For a million", "CPU seconds for a million"
    print_header("", "Examples", *columns)
    with tempfile.TemporaryDirectory() as folder:
        path, printed = Path(folder, "model.tkm"), Path(folder, "printed")
        for name, (corpus, kernel, file_name, record) in jobs.items():
            data, given, peaks = tk.read_examples(data_path(corpus)), Path(folder, file_name), []
            tk.save(model := tk.SVC(kernel).fit(data.X, data.y), path)
            for count in (100_000, 1_000_000):
                with given.open("w", encoding="utf-8") as file:
                    file.writelines(islice(cycle(map(record.format, data.X)), count))
                seconds, peak = in_fresh_process(predict, printed, path, given)
                labels = [line.split("\t")[-1] for line in printed.read_text().splitlines()]
                assert labels == list(islice(cycle(model.predict(data.X).tolist()), count))
                peaks.append(peak)
            print_row(name, *peaks, seconds)


if __name__ == "__main__":
    run_named_job(tables, trees_and_dna)

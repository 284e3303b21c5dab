"""How the calls and the memory of themes, selections and samples grow with a run."""

import json

from harness import bench, report, write_rows

from caims_core import Interaction, Reply, Scorer, Settings

SIZES = (10_000, 100_000)


class Faulting:
    name, fingerprint = "faulting", None

    def __init__(self, keys: list[str]) -> None:
        found = {
            "quote": "It goes",
            "reason": "Train NUMBER goes further.",
            "kind": "wrong",
            "severity": "major",
        }
        self.text = json.dumps({"findings": [found]} | dict.fromkeys(keys, 80))

    async def complete(self, request, /) -> Reply:
        return Reply(text=self.text)


def main() -> bool:
    """Every row has one finding. The mock names and sorts, since only our own work is measured."""
    judge = Faulting(Scorer("mock").scoring.subscore_keys())
    row = Interaction(question="How far does train NUMBER go?", response="It goes 9 km. " * 20)
    line = (
        Scorer(judge, settings=Settings(cache=False)).score(row).model_copy(update={"id": "NUMBER"})
    )
    commands = {
        "themes": ["themes", "v.jsonl", "--judge", "mock", "--json"],
        "select --as-tests": ["select", "v.jsonl", "--as-tests", "-o", "tests.jsonl"],
        "score --sample 100": ["score", "rows.jsonl", "--sample", 100, "--judge", "mock"],
    }
    costs = {name: [] for name in commands}
    with bench() as place:
        for size in SIZES:
            write_rows(place.folder / "rows.jsonl", size)
            text = line.model_dump_json() + "\n"
            with (place.folder / "v.jsonl").open("w") as file:
                file.writelines(text.replace("NUMBER", str(n)) for n in range(size))
            for name, command in commands.items():
                costs[name].append(place.measure("caims", *command))
    calls = [json.loads(cost.output.splitlines()[-1])["usage"]["calls"] for cost in costs["themes"]]
    wanted = [1 + size // 100 for size in SIZES]
    met = [
        report("Calls for 10,000 and 100,000 findings", str(calls), str(wanted), calls == wanted)
    ]
    for name, (small, large) in costs.items():
        result = f"{small.peak_mb:.0f} MB and {large.peak_mb:.0f} MB, in {large.wall:.0f} s"
        measure = f"Peak memory of `caims {name}` on 10,000 and 100,000 rows"
        met.append(
            report(measure, result, "at most 1.5 times", large.peak_mb <= 1.5 * small.peak_mb)
        )
    return all(met)

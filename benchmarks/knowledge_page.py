"""How fast the knowledge base answers with 10,000 mutations stored: python -m benchmarks.knowledge_page

The mutations are made up: a hundred runs of a hundred, half in the words of real ones and half one-offs.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.grouping import mutations
from mapro_core.knowledge.export import to_yaml
from mapro_core.knowledge.records import Base, Harvest, Sighting
from mapro_core.knowledge.refinements import refinements_of
from mapro_core.runs.workspace import Workspace
from mapro_core.search.records import Estimate
from mapro_core.search.refinement_names import tidy_name
from tests.browser.driving import IDLE, AppServer, launch, wait_until_drawn, watched_context

ROLES = {"reader": "first", "solver": "middle", "critic": "last"}


def made_up(runs: int) -> Base:
    rng, names = random.Random(0), {each.text: tidy_name(each.name) for each in mutations()}
    texts = list(names)
    vocabulary = ["".join(rng.choices("bdgklmnprtaeiou", k=7)) for _ in range(3000)]
    worth = {text: rng.gauss(0, 0.04) for text in texts}

    def sighting(number: int) -> Sighting:
        text = usual = rng.choices(texts, [1 / (5 + i) for i in range(len(texts))])[0]
        name = names[usual]
        if number % 2:
            case = " ".join(rng.choices(vocabulary, k=2))
            text, name = f"{usual} Mind {case}.", f"{case} -> {name.partition(' -> ')[2]}"
        role, outcome = rng.choice(list(ROLES)), rng.choices(["accepted", "adopted", "vetoed"], [15, 4, 1])[0]
        effect = Estimate(round(rng.gauss(worth[usual], 0.1), 4), 0.1) if rng.random() < 0.6 else None
        when = f"The {role} goes wrong on tickets about {name.partition(' -> ')[0]}."
        return Sighting(number, text, role, ROLES[role], "made-up", outcome, effect=effect, when=when, name=name)

    harvests = {f"r{i}": Harvest(f"task{i % 7}", True, 1, tuple(map(sighting, range(100)))) for i in range(runs)}
    return Base(harvests=harvests)


def timed(name: str, work: Callable[[], object], times: int = 1) -> None:
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"{name:<44}{median(seconds):6.2f} s", flush=True)


def time_page(home: Path) -> None:
    server = AppServer(home).start()
    try:
        with sync_playwright() as playwright:
            page = watched_context(launch(playwright), []).new_page()

            def click(name: str, until: str, role: str = "button") -> None:
                page.get_by_role(role, name=name).last.click()
                wait_until_drawn(page, text=until)

            def search() -> None:
                page.get_by_role("textbox", name="Search").fill("wechselkurse")
                page.keyboard.press("Enter")
                wait_until_drawn(page, ".listing:not(:has(tr:nth-child(10))) .opener")

            page.goto(server.url("learn"))
            page.wait_for_function(IDLE)
            timed("open the page, first time on this server", lambda: click("Knowledge", "Times seen", "link"))
            click("Learn", "Learn", "link")
            page.wait_for_timeout(1000)
            timed("open it again", lambda: click("Knowledge", "Times seen", "link"))
            timed("search", search)
            timed("approve", lambda: click("Approve", "Undo approve"))
            timed("retire", lambda: click("Retire", "Undo retire"))
            timed("show what an undo changes", lambda: click("Undo retire", "Yes, undo"))
            timed("undo", lambda: click("Yes, undo", "Undo approve"))
            click("Write an entry", "Save as approved")
            page.get_by_label("The text, as").fill("Mention the warranty.")
            timed("write an entry", lambda: click("Save as approved", "Undo write"))
            timed("open the merge dialog", lambda: click("Merge", "Merge them"))
    finally:
        server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    base = made_up(parser.parse_args().runs)
    timed("group all the mutations at once", lambda: refinements_of(base))
    with tempfile.TemporaryDirectory() as folder:
        knowledge = Workspace(home := Path(folder) / "home").knowledge
        file = to_yaml(base, refinements_of(base)).encode()
        timed(
            f"import ({len(file) / 1e6:.1f} MB)",
            lambda: knowledge.carry_out(knowledge.plan_import([("made-up.yaml", file)])[0]),
        )
        timed("export", knowledge.export)
        timed(
            f"read and weigh {len(knowledge.refinements()):,} refinements",
            lambda: Workspace(home).knowledge.refinements(),
            3,
        )
        time_page(home)


if __name__ == "__main__":
    main()

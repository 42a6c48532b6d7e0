"""Time the pipeline readers, and check them against a folder of real graph files.

python -m benchmarks.graphs [FOLDER]

FOLDER holds expected.json, which gives the `node_ids` and `edge_list` of each file by its path.
"""

import json
import sys
import time
from pathlib import Path

import networkx as nx

from mapro_core.errors import InputError
from mapro_core.pipeline.formats.native import native_document
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.write import export
from mapro_core.pipeline.graph import Agent, Pipeline

AGENTS = 200
PROMPT = "Read what you are given, and say what matters in it. " * 10
# Where expected.json allows several counts of hand-offs, these are the ones for the way that we read the format.
OTHER_COUNTS = ("edges_if_pseudo_nodes_bridged", "edges_if_implicit_all_previous")


def files_of(size: int, prompt: str) -> dict[str, str]:
    """One graph in every format: each agent reads the three before it. The crew's tasks read all before them."""
    names = [f"agent_{number}" for number in range(size)]
    edges = tuple((source, name) for index, name in enumerate(names) for source in names[max(0, index - 3) : index])
    pipeline = Pipeline("p", tuple(Agent(name, prompt) for name in names), edges, names[-1])
    graph = nx.DiGraph(edges)
    nx.set_node_attributes(graph, prompt, "prompt")
    agents = "".join(f"  {name}: {prompt}\n" for name in names)
    return {
        "p.yaml": f"agents:\n{agents}edges:\n" + "".join(f"- [{source}, {target}]\n" for source, target in edges),
        "p.json": json.dumps(native_document(pipeline)),
        **export(Source(pipeline), {}, "mermaid"),
        **export(Source(pipeline), {}, "dot"),
        "p.graphml": "\n".join(nx.generate_graphml(graph)),
        "node-link.json": json.dumps(nx.node_link_data(graph)),
        "tasks.yaml": "".join(f"{name}:\n  description: {prompt}\n" for name in names),
    }


def seconds(name: str, text: str, *, refused: bool) -> float:
    began = time.perf_counter()
    try:
        turns = len(parse_pipeline({name: text}).pipeline.schedule)
    except InputError:
        turns = 0
    if turns != (0 if refused else AGENTS):
        raise SystemExit(f"{name} gave {turns} turns.")
    return time.perf_counter() - began


def time_readers() -> None:
    deep = {"yaml": "- " * 500_000, "json": "[" * 10**6, "dot": "digraph" + "{" * 10**6, "graphml": "<a>" * 500_000}
    deep["mmd"] = "graph TD\n" + "subgraph s\n" * 100_000
    many = files_of(6000, "Work.")
    print(f"{'Seconds':16}{'200 agents':>12}{'6,000 agents':>14}{'too deep':>10}{'over 2 MB':>11}")
    for name, text in files_of(AGENTS, PROMPT).items():
        refusals = (many[name], deep[name.partition(".")[2]], text + " " * 3 * 10**6)
        too_many, too_deep, too_large = (seconds(name, refusal, refused=True) for refusal in refusals)
        print(f"{name:16}{seconds(name, text, refused=False):12.2f}{too_many:14.2f}{too_deep:10.2f}{too_large:11.2f}")


def check_folder(folder: Path) -> bool:
    answers = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    answers = {name: answer for name, answer in answers.items() if not name.startswith("_")}
    wrong = []
    for name, answer in answers.items():
        pipeline = read_pipeline(folder / name).pipeline
        ids = {node: str(node).replace("\\3a", ":") for node in answer["node_ids"]}
        count = next((answer[key] for key in OTHER_COUNTS if key in answer), answer["edges"])
        drawn = {(ids[source], ids[target]) for source, target in answer["edge_list"]}
        if set(pipeline.names) != set(ids.values()) or len(pipeline.edges) != count or drawn - set(pipeline.edges):
            wrong.append(name)
    print(f"{len(answers) - len(wrong)} of {len(answers)} files give the expected agents and hand-offs.", *wrong)
    return not wrong


if __name__ == "__main__":
    time_readers()
    sys.exit(0 if len(sys.argv) < 2 or check_folder(Path(sys.argv[1])) else 1)

"""The server keeps to its OpenAPI schema, whatever is sent."""

import re
import sysconfig
from pathlib import Path

from tests.processes import execute, serving

EXAMPLES = 8  # for each route; docs/benchmarks.md gives the command for a long run
ROOT = Path(__file__).parents[2]
CONFIG = Path(__file__).with_name("schemathesis.toml")


def fuzz(server, folder, *flags, **options):
    graph = server.store("a b\nb c\nc a\nc d\n")
    job = server.start_job({"graph": graph}).rpartition("/")[2]
    command = Path(sysconfig.get_path("scripts"), "schemathesis")
    words = command, "--config-file", CONFIG, "run", f"{server.url}/openapi.json", "--seed=1"
    env = {"GRAPH": graph, "JOB": job, "no_proxy": "127.0.0.1", "PYTHONPATH": ROOT}
    return execute(*words, *flags, env=env, cwd=folder, **options)


def test_schemathesis_finds_nothing(tmp_path):
    with serving(tmp_path) as server:
        done = fuzz(server, tmp_path, f"--max-examples={EXAMPLES}", "--phases=examples,fuzzing")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in server.log.read_text()


def test_each_answer_has_the_fields_that_its_schema_names(server):
    schema = server.http.get("/openapi.json").json()
    graph = server.store("a b\nb c\n")
    needs = {"node": "a", "function": "exp", "pairs": "a,b", "vectors": "1,2,3"}
    for measure in server.http.get("/v1/measures").json():
        route = f"/v1/{measure['name']}"
        answer = schema["paths"][route]["post"]["responses"]["200"]["content"]["application/json"]
        name = answer["schema"].get("anyOf", [answer["schema"]])[0]["$ref"].rpartition("/")[2]
        query = {
            each["name"]: needs[each["name"]]
            for each in measure["options"]
            if each["name"] in needs
        }
        query["graph"] = [graph] * (2 if route == "/v1/compare" else 1)
        report, model = (
            server.http.post(route, params=query).json(),
            schema["components"]["schemas"][name],
        )
        assert set(model["required"]) <= set(report) <= set(model["properties"]), route


def test_the_docs_need_no_other_site(server):
    assets = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(assets) > 1
    assert all(re.match(r"/\w", asset) and server.http.get(asset).is_success for asset in assets)

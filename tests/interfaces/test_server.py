import gzip
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

import sme
from tests.processes import wait_until

EDGE = "a b\n"


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    document = response.json()
    assert document["status"] == status
    assert document["type"]
    assert document["title"]
    return document["detail"]


def connect(server):
    return closing(HTTPConnection("127.0.0.1", server.port, timeout=30))


def begin_slow_job(server, connection, slow):
    connection.request("POST", "/v1/centrality?exact_top=100000", slow.read_bytes())
    wait_until(server.running_jobs)


@pytest.fixture(scope="module")
def printed(cli, karate):
    return json.loads(cli("centrality", karate, "--json").stdout)


@pytest.mark.parametrize("kind", ["raw", "curl", "chunked", "multipart", "json", "gzip", "encoded"])
def test_every_kind_of_body_gives_what_the_command_prints(server, karate, printed, kind):
    text = karate.read_bytes()
    requests = {
        "raw": {"content": text},
        "curl": {"content": text, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        "chunked": {"content": iter(text.splitlines(keepends=True))},
        "multipart": {"files": {"file": ("karate.txt", text)}},
        "json": {"json": {"edges": [line.split() for line in text.decode().splitlines()]}},
        "gzip": {"content": gzip.compress(text)},
        "encoded": {"content": gzip.compress(text), "headers": {"Content-Encoding": "gzip"}},
    }
    response = server.rank(**requests[kind])
    assert response.status_code == 200
    report = response.json()
    if kind == "json":  # it has no columns, which the id and the summary tell of
        report["graph"] |= {
            name: printed["graph"][name] for name in ("id", "source", "target", "header")
        }
    assert report == printed


@pytest.mark.parametrize(("query", "rows"), [({"top": 3}, 3), ({"top": 0}, 0), ({"all": 1}, 34)])
def test_the_length_of_the_ranking(server, karate, query, rows):
    assert len(server.rank(query, content=karate.read_bytes()).json()["ranking"]) == rows


def test_a_value_past_float64_is_null(server):
    assert server.rank({"beta": 1000}, content=EDGE).json()["ranking"][0]["value"] is None


@pytest.mark.parametrize(
    ("body", "query", "status", "word"),
    [
        ("", {}, 400, "body"),
        ("a b\nb c\nd\n", {}, 400, "line 3"),
        ('{"edges": [["a"', {}, 400, "JSON"),
        (gzip.compress(b"a b\n" * 100, mtime=0)[:-10], {}, 400, "the upload"),
        ("a b 1\nb c nan\n", {"weighted": True}, 400, "line 2"),
        ("a -> b\nb -> c\n", {}, 400, "undirected="),
        (EDGE, {"beta": "nan"}, 400, "beta"),
        (EDGE, {"graph": "../store.sqlite"}, 400, "graph"),
        (EDGE, {"top": -1}, 400, "top"),
        (EDGE, {"exacttop": 5}, 400, "exacttop"),
        (EDGE, {"device": "abacus"}, 400, "scipy"),
        (EDGE, {"beta": 1e9}, 422, "limit"),
    ],
)
def test_bad_input_gets_a_problem_document(server, body, query, status, word):
    assert word in problem(server.rank(query, content=body), status)


def test_an_option_in_a_json_body_is_not_silently_dropped(server):
    response = server.rank(json={"edges": [["a", "b"]], "beta": 2})
    if response.is_success:
        assert response.json()["beta"] == 2
    else:
        assert "beta" in problem(response, 400)


@pytest.mark.parametrize("text", ["1 2\n2 3\n3 4\n", "source,target\na,b\nb,c\n"])
def test_a_file_that_curl_stripped_of_its_line_ends_is_refused(server, text):
    """`curl -d @file` does this, where `--data-binary @file` was meant."""
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    response = server.rank(content=text.replace("\n", ""), headers=headers)
    assert "--data-binary" in problem(response, 400)


def test_a_form_must_hold_one_file_and_nothing_else(server):
    problem(server.rank(files={"one": EDGE.encode(), "two": EDGE.encode()}), 400)
    assert "beta" in problem(server.rank(files={"file": EDGE.encode()}, data={"beta": "2"}), 400)


def test_unknown_routes_and_methods_get_problem_documents(server):
    problem(server.http.get("/v1/absent"), 404)
    problem(server.http.get("/v1/centrality"), 405)


def test_an_overlong_body_is_refused_before_it_is_sent(server):
    with connect(server) as connection:
        connection.request("POST", "/v1/centrality", headers={"Content-Length": str(2**50)})
        response = connection.getresponse()
        assert response.status == 413
        assert "limit" in json.load(response)["detail"]


@pytest.mark.parametrize("given", [None, b"Bearer wrong", b"sesame", "Bearer sésame".encode()])
def test_a_request_without_the_token_is_refused(guarded_server, given):
    response = guarded_server.rank(content=EDGE, headers={"Authorization": given} if given else {})
    problem(response, 401)
    assert response.headers["WWW-Authenticate"] == "Bearer"
    assert "sesame" not in response.text


def test_the_token_opens_the_api_and_health_needs_none(guarded_server):
    assert guarded_server.rank(content=EDGE, headers={"Authorization": "Bearer sesame"}).is_success
    assert guarded_server.http.get("/healthz").is_success
    problem(guarded_server.http.get("/v1/devices"), 401)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Host": "other.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(server, headers):
    problem(server.rank(content=EDGE, headers=headers), 403)


def test_the_servers_own_pages_are_served(server):
    host = f"localhost:{server.port}"
    assert server.rank(content=EDGE, headers={"Host": host, "Origin": f"http://{host}"}).is_success


def test_a_public_address_needs_a_token(cli, server):
    """The port is taken, so that even a broken guard cannot open it to the network."""
    done = cli("serve", "--host", "0.0.0.0", "--port", server.port)
    assert done.returncode == 2
    assert "--token" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_port_in_use_is_an_error(cli, server):
    done = cli("serve", "--port", server.port)
    assert done.returncode != 0
    assert str(server.port) in done.stderr
    assert "Traceback" not in done.stderr


def test_concurrent_requests_each_get_their_own_result(server, karate, sampled):
    jobs = [(path, {"beta": i / 4, "seed": i}) for i in range(1, 5) for path in (karate, sampled)]

    def ask(job):
        path, options = job
        return server.rank({**options, "all": True}, content=path.read_bytes()).json()["ranking"]

    with ThreadPoolExecutor(len(jobs)) as pool:
        rankings = list(pool.map(ask, jobs))
    for (path, options), ranking in zip(jobs, rankings, strict=True):
        result = sme.subgraph_centrality(path, **options)
        assert ranking == [row._asdict() for row in result.top(None)]


def test_a_job_leaves_room_for_others_and_stops_when_its_caller_goes(server, slow):
    with connect(server) as connection:
        begin_slow_job(server, connection, slow)
        assert server.http.get("/healthz", timeout=2).is_success
        assert server.rank(content=EDGE, timeout=10).is_success
    wait_until(lambda: not server.running_jobs(), seconds=5)
    assert server.rank(content=EDGE).is_success
    assert "Traceback" not in server.log.read_text()


def test_ctrl_c_stops_a_busy_server_promptly_and_quietly(own_server, slow):
    with connect(own_server) as connection:
        begin_slow_job(own_server, connection, slow)
        own_server.process.send_signal(signal.SIGINT)
        own_server.process.wait(5)
    assert "Traceback" not in own_server.log.read_text()


def test_metrics_need_the_token_and_the_log_does_not_hold_it(guarded_server):
    problem(guarded_server.http.get("/metrics"), 401)
    metrics = guarded_server.http.get("/metrics", headers={"Authorization": "Bearer sesame"}).text
    assert 'sme_requests_total{method="GET",route="/metrics",status="401"}' in metrics
    assert "sesame" not in guarded_server.log.read_text()


def test_a_data_folder_in_use_is_an_error(cli, server):
    done = cli("serve", "--port", 0, "--data-dir", server.data)
    assert (done.returncode, "another server" in done.stderr) == (2, True)
    assert server.rank(content=EDGE).is_success

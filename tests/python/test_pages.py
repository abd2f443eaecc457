"""The live page and the report, as a browser shows them."""

import http.client
import json
import re
import shutil
import signal
import socket
import subprocess
import time

import pytest
from program import BEAMRIG, SMALL

needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="no Chromium")


def render(url, tmp_path):
    """The page after its scripts have run. Chromium can reach nothing but loopback."""
    done = subprocess.run(
        ["chromium", "--headless", "--no-sandbox", "--disable-background-networking",
         "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
         f"--user-data-dir={tmp_path}/browser", "--enable-logging=stderr",
         "--virtual-time-budget=1000", "--dump-dom", url],
        capture_output=True, text=True, timeout=120, check=True,
    )  # fmt: skip
    assert "CONSOLE" not in done.stderr
    return done.stdout


def get(port, path, method="GET", host=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(method, path, headers={"Host": host} if host else {})
    reply = connection.getresponse()
    return reply.status, reply.read()


def state_after(port, frames):
    for _ in range(3000):
        state = json.loads(get(port, "/state.json")[1])
        if state["frames"] > frames:
            return state
        time.sleep(0.02)
    pytest.fail("the loop does not advance")


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live") / "run"
    fault = "twin.faults=[{kind: overflow, first: 150, bursts: 1}]"
    # Two of the block's users have echoes that would be marked too.
    flags = ["--data", "scene:street", *SMALL[2:], "--set", fault]
    command = [BEAMRIG, "run", *flags, "--live", "--frames", "1e6", "-o", folder]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    line = next(line for line in process.stderr if "live page" in line)
    yield int(re.search(r"127\.0\.0\.1:(\d+)", line)[1])
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)


def test_the_state_follows_the_run(live):
    state = state_after(live, 20)
    assert [method["name"] for method in state["methods"]] == ["ls", "sweep"]
    assert state["faults"]["overflow"] == 1
    assert state["bounds"].count(None) == 1 or state["frames"] > 240
    assert state["methods"][0]["measured"] == pytest.approx(state["bound"], rel=0.03)
    assert max(state["methods"][1]["tx"]) == pytest.approx(12, abs=0.3)


def test_it_is_read_only_and_for_loopback_alone(live):
    assert get(live, "/", "POST")[0] == 405
    assert get(live, "/../summary.json")[0] == 404
    assert get(live, "/state.json", host="localhost.example")[0] == 403
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", live), timeout=5)


def test_a_browser_that_never_reads_holds_nothing_up(live):
    with socket.socket() as stuck:
        stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stuck.connect(("127.0.0.1", live))
        stuck.sendall(b"GET /state.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 300)
        state_after(live, state_after(live, 0)["frames"] + 20)


@needs_browser
def test_the_page_draws_its_state(live, tmp_path):
    state_after(live, 20)
    page = render(f"http://127.0.0.1:{live}/", tmp_path)
    assert re.search(r"On the twin, not on hardware\. \d+ frames", page)
    assert "■ sweep" in page
    assert "Frames with a fault: 1 (overflow 1)" in page


@needs_browser
def test_a_track_is_drawn_against_time_while_it_runs(tmp_path):
    command = [BEAMRIG, "track", "--live", "--duration=1e4", "--method=kalman", "--profile=ideal"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    try:
        line = next(line for line in process.stderr if "live page" in line)
        port = int(re.search(r"127\.0\.0\.1:(\d+)", line)[1])
        for _ in range(3000):
            kalman = json.loads(get(port, "/state.json")[1])["methods"]["kalman"]
            if kalman["scored_s"] > 1:
                break
            time.sleep(0.02)
        page = render(f"http://127.0.0.1:{port}/", tmp_path)
    finally:
        process.send_signal(signal.SIGINT)
        scores = process.communicate(timeout=60)[0]
    assert 0.8 < kalman["share"] < 1
    assert len(kalman["history"]["time_s"]) == len(kalman["history"]["rsrp_db"]) > 0
    assert "On the twin, not on hardware" in page
    assert "<td>kalman</td>" in page
    assert page.count("<svg") >= 7
    assert "The track did not finish" in scores


@needs_browser
def test_a_report_stands_alone_and_keeps_names_as_text(tmp_path):
    folder = tmp_path / "<b>x&amp;"
    subprocess.run([BEAMRIG, "run", *SMALL, "--frames", "10", "-o", folder], check=True)
    page = render((folder / "report.html").as_uri(), tmp_path)
    assert "&lt;b&gt;x&amp;amp;" in page
    assert "Loss budget" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)

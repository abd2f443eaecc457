"""Amplifiers go off when the process that opened the rig dies or is suspended. The USRP is the
twin's module, and the arrays are mocks that note what they are told."""

import contextlib
import os
import pty
import resource
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import tty
from pathlib import Path

import pytest
from namespace import only_loopback  # noqa: F401
from program import BEAMRIG

RADIO = """
radio: {driver: usrp, args: 'type=beamrig,clock=virtual', carrier: 28 GHz, intermediate: 3 GHz}
link: {max_tx_gain: 30}
methods: [sweep]
threads: 1
"""
EDER = "driver: eder60, bus: ftdi, read_back: false"
EDER_OFF = "0e010b00"  # clear bits 0, 1 and 3 of register 0x1C0
RUN = [BEAMRIG, "run", "rig.yaml", "--frames=1e6", "--overwrite", "-o", "run"]
STEPS = """
import beamrig, sys
with beamrig.Rig("rig.yaml") as rig:
    print("running frames", file=sys.stderr)
    while True:
        %s
"""
OWNERS = {
    "command": RUN,
    "pip's command": [sys.executable, "-B", "-m", "beamrig", *RUN[1:]],
    "job": [
        sys.executable,
        "-c",
        "import beamrig, sys; beamrig.run('run', config='rig.yaml', frames=10**6,"
        " progress=lambda task, *_: print(task, file=sys.stderr))",
    ],
    "busy rig": [sys.executable, "-c", STEPS % "rig.next()"],
    "idle rig": [sys.executable, "-c", STEPS % "input(); rig.next()"],
}


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


class Owner:
    """A process that opens the rig, as a job of a shell would."""

    def __init__(self, command, log, **environment):
        def as_job():
            os.setpgid(0, 0)
            signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        self.log = log
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                preexec_fn=as_job,
                env=os.environ | environment,
            )
        self.pid = self.process.pid

    def says(self, text):
        until(lambda: text in self.log.read_text())
        return self

    def running(self):
        until(lambda: "running frames" in self.log.read_text() or state(self.pid) == "Z")
        assert state(self.pid) != "Z", self.log.read_text()
        self.watchdog = next(self.watchdogs())
        return self

    def watchdogs(self):
        stats = Path("/proc").glob("*/stat")
        return (int(stat.parent.name) for stat in stats if self._guards(stat))

    def _guards(self, stat):
        with contextlib.suppress(OSError):
            return stat.read_text().split()[1:4:2] == ["(watchdog)", str(self.pid)]

    def ended(self):
        code = self.process.wait(90)
        until(lambda: state(self.watchdog) == "Z")
        return code


class Lab:
    def __init__(self, folder):
        self.folder, self.owners, self.heard = folder, [], []
        self.answering = threading.Event()
        self.answering.set()
        (folder / "bus").touch()

    def start(self, array, command=RUN, more="", radio=RADIO):
        (self.folder / "rig.yaml").write_text(f"{radio}tx_array: {{{array}}}\n{more}")
        self.owners.append(
            Owner(
                command,
                self.folder / f"errors{len(self.owners)}",
                UHD_MODULE_PATH=str(BEAMRIG.parent / "modules/twin.so"),
                LD_PRELOAD=os.environ["STANDIN_BUSES"],
                BUS_LOG=str(self.folder / "bus"),
            )
        )
        return self.owners[-1]

    def writes(self, owner, *, own):
        lines = (line.split() for line in (self.folder / "bus").read_text().splitlines())
        return [data for pid, data in lines if (int(pid) == owner.pid) == own]

    def _serve(self, fd):
        """Unlike a good far side, it stays on when the connection ends."""
        with contextlib.suppress(OSError), open(fd, "rb") as lines:
            for line in lines:
                if line.startswith((b"ON", b"OFF")):
                    self.heard.append(line.decode().strip())
                if self.answering.is_set():
                    hello = b" beamrig-line 1 elements=4 states=64 rows=128"
                    os.write(fd, b"OK" + hello * line.startswith(b"HELLO") + b"\n")

    def serial(self, timeout=60):
        near, far = pty.openpty()
        tty.setraw(far)
        threading.Thread(target=self._serve, args=[near], daemon=True).start()
        return f"driver: line, bus: 'serial:{os.ttyname(far)}', timeout: {timeout}"

    def tcp(self):
        server = socket.create_server(("127.0.0.1", 0))

        def accept():
            while True:
                self._serve(server.accept()[0].detach())

        threading.Thread(target=accept, daemon=True).start()
        return f"driver: line, bus: 'tcp:127.0.0.1:{server.getsockname()[1]}', timeout: 60"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = Lab(tmp_path)
    yield made
    for owner in made.owners:
        # A watchdog that outlived the mock would talk to the next terminal with its number.
        for watchdog in owner.watchdogs() if owner.process.poll() is None else ():
            with contextlib.suppress(ProcessLookupError):
                os.kill(watchdog, signal.SIGKILL)
        owner.process.kill()
        owner.process.communicate()


@pytest.mark.parametrize(
    ("bus", "kill", "number", "command"),
    [
        (Lab.serial, os.kill, signal.SIGKILL, "command"),
        (Lab.serial, os.kill, signal.SIGSEGV, "command"),
        (Lab.tcp, os.killpg, signal.SIGKILL, "command"),
        (Lab.tcp, os.kill, signal.SIGTERM, "idle rig"),
    ],
)
def test_a_death_switches_off(lab, bus, kill, number, command):
    owner = lab.start(bus(lab), OWNERS[command]).running()
    assert os.getsid(owner.watchdog) == owner.watchdog
    kill(owner.pid, number)
    assert owner.ended() == -number
    assert lab.heard == ["ON TX", "OFF"]


def test_a_fork_of_the_owner_does_not_hide_its_death(lab):
    script = STEPS.replace("    print", "    import os; os.fork() or (input(), os._exit(0)); print")
    owner = lab.start(lab.serial(), [sys.executable, "-c", script % "input()"]).running()
    owner.process.kill()
    owner.ended()
    assert lab.heard == ["ON TX", "OFF"]


@pytest.mark.parametrize("work", ["None", "beamrig.Rig(profile='ideal', threads=1)"])
def test_ctrl_z_in_a_fork_leaves_the_rig_alone(lab, work):
    stop = f"os.fork() or ({work}, signal.raise_signal(signal.SIGTSTP), os._exit(0))"
    wait = "os.kill(os.waitpid(-os.getpid(), os.WUNTRACED)[0], signal.SIGKILL)"
    script = STEPS.replace("    print", f"    import os, signal; {stop}; {wait}; print")
    lab.start(lab.serial(), [sys.executable, "-c", script % "input()"]).running()
    assert lab.heard == ["ON TX"]


def test_a_command_is_started_again_to_switch_off(lab):
    example = Path(__file__).parents[2] / "examples/line_array.py"
    owner = lab.start(f"driver: line, timeout: 60, command: ['{example}', --elements, 2]").running()
    owner.process.kill()
    owner.says("told tx_array to switch off").ended()


@pytest.mark.parametrize("array", [EDER, "driver: adar1000, bus: 'spidev:bus', read_back: false"])
def test_a_chip_gets_what_a_clean_close_sends_and_no_more(lab, array):
    clean = lab.start(array).running()
    clean.process.terminate()
    clean.ended()
    assert lab.writes(clean, own=False) == []
    closing = lab.writes(clean, own=True)
    (lab.folder / "bus").write_text("")

    killed = lab.start(array).running()
    killed.process.kill()
    killed.ended()
    sent = lab.writes(killed, own=False)
    if array == EDER:
        assert sent == [closing[0], closing[-1]]  # the adapter's set-up comes first
        assert EDER_OFF in sent[-1]
    else:
        assert sent == closing[-2:] == ["002f00", "003100"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_failed_write_is_tried_again(lab, number):
    # A busy owner could meet the failing bus, and begin to close, before it is killed.
    command = OWNERS["idle rig"] if number == signal.SIGKILL else RUN
    owner = lab.start("driver: adar1000, bus: 'spidev:bus', read_back: false", command).running()
    (lab.folder / "bus-fails").touch()
    owner.process.send_signal(number)
    until(lambda: "trying again" in owner.log.read_text() or state(owner.watchdog) == "Z")
    assert "trying again" in owner.log.read_text()
    assert ("closing did not switch tx_array off" in owner.log.read_text()) == (
        number == signal.SIGTERM
    )
    time.sleep(2)  # longer than a child is given to end
    assert "told tx_array" not in owner.log.read_text()
    (lab.folder / "bus-fails").unlink()
    owner.says("told tx_array to switch off").ended()
    assert lab.writes(owner, own=False) == ["002f00", "003100"]


@pytest.mark.parametrize("model", ["'", ",model=x410', gpio_voltage: 3.3"])
def test_the_usrp_is_opened_again_for_its_pins(lab, model):
    radio = RADIO.replace("virtual'", "virtual" + model)
    owner = lab.start("driver: gpio, enable_pin: 7", radio=radio).running()
    owner.process.kill()
    owner.says("told tx_array to switch off, through the USRP's pins").ended()


def test_an_x410_below_3v3_is_not_opened_again(lab):
    radio = RADIO.replace("virtual'", "virtual,model=x410', gpio_voltage: 1.8")
    owner = lab.start("driver: gpio, enable_pin: 7", radio=radio).running()
    owner.process.kill()
    owner.says("would put 3.3 V on pins that take 1.8 V").says("STILL BE ON").ended()


@pytest.mark.parametrize("command", OWNERS)
def test_ctrl_z_switches_off_an_array_that_only_the_owner_can_reach(lab, command):
    owner = lab.start(EDER, OWNERS[command]).running()
    owner.process.send_signal(signal.SIGTSTP)
    until(lambda: state(owner.pid) == ("Z" if "command" in command else "T"))
    assert EDER_OFF in lab.writes(owner, own=True)[-1]
    owner.process.send_signal(signal.SIGCONT)
    owner.process.communicate(b"\n", 90)
    assert owner.ended() == 1
    assert "Ctrl-Z" in owner.log.read_text()
    assert lab.writes(owner, own=False) == []


@pytest.mark.parametrize("command", ["command", "pip's command", "job"])
def test_ctrl_z_suspends_a_job_without_amplifiers(lab, command):
    owner = lab.start("driver: gpio", OWNERS[command]).says("running frames")
    frames = lab.folder / "run/frames.csv"
    for _ in range(2):
        owner.process.send_signal(signal.SIGTSTP)
        until(lambda: state(owner.pid) == "T")
        size = frames.stat().st_size
        owner.process.send_signal(signal.SIGCONT)
        until(lambda size=size: frames.stat().st_size > size + 2000)


def test_ctrl_z_leaves_a_job_without_amplifiers_beside_a_busy_rig(lab):
    script = """
import beamrig, signal, sys
def inner(task, *_):
    if task == "running frames":
        signal.raise_signal(signal.SIGTSTP)
def outer(task, *_, done=[]):
    if task == "running frames" and not done:
        done.append(True)
        try:
            beamrig.run("amplified", config="rig.yaml", frames=10**6, progress=inner)
        except beamrig.BeamrigError as error:
            print(error, file=sys.stderr)
beamrig.run("plain", twin={"profile": "ideal"}, methods=["sweep"], frames=3, progress=outer)
"""
    owner = lab.start(lab.serial(), [sys.executable, "-c", script])
    until(lambda: state(owner.pid) in "TZ")
    assert lab.heard == ["ON TX", "OFF"]
    owner.process.send_signal(signal.SIGCONT)
    assert owner.process.wait(90) == 0, owner.log.read_text()
    assert "Ctrl-Z" in owner.log.read_text()


@pytest.mark.parametrize("command", ["command", "idle rig"])
def test_a_stopped_owner_is_switched_off_and_measures_no_more(lab, command):
    # The watchdog may read a reply that was meant for the owner, which then waits out this timeout.
    owner = lab.start(lab.serial(timeout=10), OWNERS[command]).running()
    owner.process.send_signal(signal.SIGSTOP)
    owner.says("told tx_array to switch off")
    assert lab.heard == ["ON TX", "OFF"]
    owner.process.send_signal(signal.SIGCONT)
    owner.process.communicate(b"\n", 90)
    assert owner.ended() == 1
    assert "this process was suspended" in owner.log.read_text()
    assert lab.heard.count("ON TX") == 1


def test_a_new_run_waits_for_the_watchdog_of_the_last(lab):
    array = lab.serial()
    old = lab.start(array).running()
    os.kill(old.watchdog, signal.SIGSTOP)
    old.process.kill()
    new = lab.start(array).says("waiting for another run")
    os.kill(old.watchdog, signal.SIGCONT)
    new.running()
    old.ended()
    assert lab.heard == ["ON TX", "OFF", "ON TX"]


def test_an_array_that_does_not_answer_is_tried_again(lab):
    owner = lab.start(lab.serial(timeout=2)).running()
    os.kill(owner.watchdog, signal.SIGSTOP)
    owner.process.kill()
    lab.answering.clear()
    os.kill(owner.watchdog, signal.SIGCONT)
    owner.says("no reply to HELLO")
    lab.answering.set()
    owner.ended()
    assert lab.heard == ["ON TX", "OFF"]


def test_a_run_ends_when_its_watchdog_is_killed(lab):
    owner = lab.start(lab.serial()).running()
    os.kill(owner.watchdog, signal.SIGKILL)
    assert owner.ended() == 1
    assert "the watchdog has gone" in owner.log.read_text()
    assert lab.heard == ["ON TX", "OFF"]


@pytest.mark.parametrize("program", ["/bin/true", "/bin/false"])
def test_what_a_bring_up_left_on_goes_off_when_the_rig_does_not_open(lab, program):
    radio = RADIO.replace("virtual'", "virtual', tx: {antenna: none}")
    owner = lab.start(f"{lab.serial()}, bring_up: [{program}]", radio=radio)
    assert owner.process.wait(90) != 0
    assert lab.heard == ["OFF"], owner.log.read_text()


def test_an_array_that_cannot_be_reached_after_its_bring_up_is_named(lab):
    owner = lab.start("driver: line, bus: 'serial:absent', bring_up: [/bin/true]")
    assert owner.process.wait(90) != 0
    assert "amplifiers of tx_array may STILL BE ON" in owner.log.read_text()


def test_a_rehearsal_has_no_watchdog(lab):
    owner = lab.start(lab.serial(), [*RUN, "--rehearse", "--profile=ideal"]).says("running frames")
    with pytest.raises(StopIteration):
        owner.running()
    owner.process.kill()
    owner.process.wait()
    assert lab.heard == []


def test_nothing_comes_on_without_a_watchdog(lab):
    shutil.copy(BEAMRIG.with_name("libbeamrig.so.0"), lab.folder)
    owner = lab.start(lab.serial(), ["env", f"LD_LIBRARY_PATH={lab.folder}", *RUN])
    assert owner.process.wait(90) == 1
    assert "no amplifier was switched on" in owner.log.read_text()
    assert lab.heard == []

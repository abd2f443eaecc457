"""Measured sweeps as a source, and the methods that choose a beam from a few powers."""

from pathlib import Path

import numpy as np
import pytest
from gmm_reference import Mixture

import beamrig

ELEMENTS, CANDIDATES, BEAMS, ROWS = 12, 24, 36, 300
SMALL = {"train.components": 256}


def codebook():
    rng = np.random.default_rng(0)
    sines = np.linspace(-0.8, 0.8, CANDIDATES)
    pencils = np.exp(1j * np.pi * np.outer(sines, np.arange(ELEMENTS)))
    others = np.exp(2j * np.pi * rng.random((BEAMS - CANDIDATES, ELEMENTS)))
    return np.vstack([pencils, others]).astype(np.complex64)


def measure(sines, seed, error=0.1):
    """One path into an array whose elements have errors. Weak probes are missed."""
    rng = np.random.default_rng(seed)
    gains = np.exp(1j * error * np.random.default_rng(1).normal(size=ELEMENTS))
    rays = gains * np.exp(-1j * np.pi * np.outer(sines, np.arange(ELEMENTS)))
    power = 20 * np.log10(abs(rays @ codebook().T) / ELEMENTS) - 66
    power += 0.3 * rng.normal(size=power.shape)
    return np.where(power < -92, np.nan, np.round(4 * power) / 4)


def save(path, power, **arrays):
    arrays.setdefault("group", np.arange(len(power)) // ROWS)
    arrays.setdefault("weights", codebook())
    np.savez(
        path, power_db=power.astype(np.float16), candidate=np.arange(BEAMS) < CANDIDATES, **arrays
    )
    return str(path)


def losses(power, chosen):
    power = np.nan_to_num(power, nan=-100)
    return power[:, :CANDIDATES].max(1) - power[np.arange(len(power)), chosen]


def score(data, method, tmp_path=None, **settings):
    if tmp_path:
        settings |= {"eval.choices_out": tmp_path / "choices.npy", "overwrite": True}
    (result,) = beamrig.evaluate(data, [method], **settings)["methods"].values()
    return (result, np.load(tmp_path / "choices.npy")) if tmp_path else result


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Two groups to train on and one to test, and a method of each kind."""
    folder = tmp_path_factory.mktemp("site")
    power = measure(np.random.default_rng(2).uniform(-0.8, 0.8, 3 * ROWS), 3)
    file = save(folder / "all.npz", power)
    known, weights = f"{file},groups=0:2", {"train.codebook": file}
    beamrig.train("gmm", folder / "measured", known)
    beamrig.train("gmm", folder / "simulated", None, **weights, **SMALL)
    beamrig.train("gmm", folder / "both", known, **weights, **SMALL)
    beamrig.train("knn", folder / "knn", known)
    methods = {name: f"gmm={folder / name}" for name in ("measured", "simulated", "both")}
    methods |= {"knn": f"knn={folder / 'knn'}", "sweep": "sweep", "between": "sweep-interpolated"}
    return {"file": file, "test": f"{file},groups=2:3", "power": power[2 * ROWS :]} | methods


KINDS = ["measured", "simulated", "both", "knn", "sweep", "between"]


@pytest.mark.parametrize("kind", KINDS)
def test_numpy_gets_the_scores_from_the_choices(site, tmp_path, kind):
    result, choices = score(site["test"], site[kind], tmp_path, probes=5)
    assert choices.shape == (ROWS, 6)
    assert choices[:, -1].max() < CANDIDATES
    loss = losses(site["power"], choices[:, -1])
    assert result["top1"] == pytest.approx(np.mean(loss == 0))
    assert result["within_1db"] == pytest.approx(np.mean(loss <= 1))
    assert result["loss_db"] == pytest.approx(loss.mean(), abs=1e-4)
    assert result["loss_p90_db"] == pytest.approx(np.percentile(loss, 90), abs=1e-4)
    assert result["overhead_reduction"] == pytest.approx(1 - 5 / CANDIDATES)
    assert result["top1"] <= result["top3"] <= result["top5"]


@pytest.mark.parametrize("rounds", [0, 1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_neither_the_order_nor_an_unprobed_power_changes_a_choice(site, tmp_path, kind, rounds):
    settings = {"probes": 5, "gmm.rounds": rounds}
    _, choices = score(site["test"], site[kind], tmp_path, **settings)
    rng = np.random.default_rng(4)
    order = rng.permutation(ROWS)
    shuffled = save(tmp_path / "shuffled.npz", site["power"][order])
    assert (score(shuffled, site[kind], tmp_path, **settings)[1] == choices[order]).all()

    scrambled = rng.uniform(-120, -20, site["power"].shape)
    scrambled[rng.random(scrambled.shape) < 0.3] = np.nan
    rows = np.arange(ROWS)[:, None]
    scrambled[rows, choices[:, :-1]] = site["power"][rows, choices[:, :-1]]
    file = save(tmp_path / "scrambled.npz", scrambled)
    assert (score(file, site[kind], tmp_path, **settings)[1] == choices).all()


@pytest.mark.parametrize("kind", ["measured", "simulated", "both"])
def test_the_mixture_beats_a_sweep_of_as_many_probes(site, kind):
    assert score(site["test"], site[kind], probes=5)["within_1db"] > 0.8
    assert score(site["test"], "sweep", probes=5)["within_1db"] < 0.5


@pytest.mark.parametrize("kind", ["measured", "simulated"])
def test_the_decisions_are_those_of_the_plain_reference(site, tmp_path, kind):
    """The C code rounds its roots and drops negligible components, so near ties may differ."""
    _, choices = score(site["test"], site[kind], tmp_path, probes=4)
    reference = Mixture(site[kind][4:])
    sweeps = np.nan_to_num(site["power"].astype(np.float32) + 92, nan=-np.inf)
    decided = [reference.decide(x, row[:-1]) for x, row in zip(sweeps, choices, strict=True)]
    assert np.mean(decided == choices[:, 1:]) > 0.95


def test_rounds_are_a_fixed_one_and_then_single_probes(site, tmp_path):
    for rounds, fixed in ((1, 6), (3, 4)):
        settings = {"probes": 6, "gmm.rounds": rounds}
        result, choices = score(site["test"], site["measured"], tmp_path, **settings)
        assert result["rounds"] == rounds
        assert [len(set(column)) == 1 for column in choices.T[:6]] == [i < fixed for i in range(6)]


def test_twenty_sweeps_mend_a_model_of_the_wrong_array(site, tmp_path):
    sines = np.random.default_rng(5).uniform(-0.8, 0.8, 2 * ROWS)
    file = save(tmp_path / "bent.npz", measure(sines, 6, error=0.7))
    beamrig.tune(site["simulated"][4:], tmp_path / "tuned", f"{file},range=0:20", **SMALL)
    before = score(f"{file},groups=1:2", site["simulated"], probes=4)
    after = score(f"{file},groups=1:2", f"gmm={tmp_path / 'tuned'}", probes=4)
    assert after["within_1db"] > max(0.85, before["within_1db"] + 0.1)


def test_validate_goes_from_simulation_to_tuned_measurements(site, tmp_path):
    sines = np.random.default_rng(5).uniform(-0.8, 0.8, 2 * ROWS)
    file = save(tmp_path / "bent.npz", measure(sines, 6, error=0.7))
    settings = {"methods": [site["simulated"]], "probes": 4}
    result = beamrig.job("validate", data=file, output=tmp_path / "page", **settings)
    stages = result["stages"]
    assert list(stages) == ["simulated", "measured", "tuned_20", "tuned_100", "best_probed"]
    assert [stage["origin"] for stage in stages.values()] == ["simulation"] + 4 * ["replay"]
    share = {name: stage["within_1db"] for name, stage in stages.items()}
    assert (
        share["measured"] == score(f"{file},groups=1:2", site["simulated"], probes=4)["within_1db"]
    )
    assert min(share["tuned_20"], share["tuned_100"]) > share["measured"] + 0.1
    page = (tmp_path / "page/report.html").read_text()
    assert "measured, after 100 sweeps" in page and "<svg" in page
    assert "one group" not in page

    lone = beamrig.job("validate", data=f"{file},groups=0:1", **settings)
    assert list(lone["stages"]) == ["simulated", "measured", "tuned_20", "best_probed"]
    assert lone["stages"]["measured"]["samples"] == ROWS * 3 // 4
    assert any("one group" in note for note in lone["notes"])


def test_history_and_position_predict_ahead(tmp_path):
    rng = np.random.default_rng(7)
    passes = [rng.choice([-1, 1]) * np.linspace(-0.75, 0.75, 30) for _ in range(24)]
    sines = np.concatenate(passes) + 0.005 * rng.normal(size=720)
    arrays = {"group": np.arange(720) // 30, "position": np.c_[20 * sines, np.full(720, 9.0)]}
    file = save(tmp_path / "cars.npz", measure(sines, 8), **arrays)
    known, test = f"{file},groups=0:18", f"{file},groups=18:24"
    beamrig.train("gmm", tmp_path / "now", known)
    assert score(test, f"gmm={tmp_path / 'now'}", probes=4, **{"eval.ahead": 3})["loss_db"] > 6
    for position, probes in ((False, 4), (True, 1)):
        model = tmp_path / f"ahead-{position}"
        beamrig.train("gmm", model, known, **{"train.ahead": 3, "train.position": position})
        result = beamrig.evaluate(test, [f"gmm={model}"], probes=probes)
        assert result["samples"] == 6 * 27
        assert result["methods"]["gmm"]["loss_db"] < 1.5


@pytest.mark.parametrize("rounds", [0, 1])
def test_it_sweeps_while_the_site_is_not_the_one_that_it_knows(site, tmp_path, rounds):
    power = site["power"]
    changed = power[:, np.random.default_rng(9).permutation(BEAMS)]
    file = save(tmp_path / "moved.npz", np.vstack([power, changed, power]))
    settings = {"probes": 5, "gmm.rounds": rounds, "eval.in_order": True}
    assert score(file, site["measured"], **settings)["probes"] == 5
    settings["gmm.least_hit_rate"] = 0.4
    _, choices = score(file, site["measured"], tmp_path, **settings)
    swept = (choices[:, 5] >= 0).reshape(3, ROWS)
    assert not swept[0].any()
    assert swept[1, 50:].mean() > 0.9
    assert not swept[2, 50:].any()
    assert (losses(changed, choices[ROWS : 2 * ROWS, -1])[swept[1]] == 0).all()


@pytest.mark.parametrize(
    ("header", "separator", "missed"),
    [("beam_{}", ",", ""), ("{}", ";", "NaN"), ("Beam {} (dBm)", "\t", "nan")],
)
def test_a_table_gives_the_scores_of_the_same_npz(site, tmp_path, header, separator, missed):
    lines = [["Time", "Group", *(header.format(beam) for beam in range(BEAMS))]]
    for i, row in enumerate(site["power"]):
        lines.append([str(i), "monday", *(missed if np.isnan(x) else str(x) for x in row)])
    file = tmp_path / "site.csv"
    file.write_text("\ufeff" + "".join(separator.join(line) + "\r\n" for line in lines))
    ours = score(f"{file},candidates=0:{CANDIDATES}", site["measured"], tmp_path, probes=4)[1]
    assert (ours == score(site["test"], site["measured"], tmp_path, probes=4)[1]).all()


def test_options_cut_a_source_and_trained_groups_are_told(site):
    assert beamrig.evaluate(f"{site['test']},range=10:110,every=5", ["sweep"])["samples"] == 20
    assert score(site["file"], site["measured"])["trained_samples"] == 2 * ROWS
    unseen = beamrig.evaluate(site["file"], [site["measured"]], **{"eval.unseen": True})
    assert unseen["samples"] == ROWS


def test_bad_input_is_refused_with_its_cause(site, tmp_path):
    other = save(tmp_path / "other.npz", site["power"], weights=codebook()[::-1])
    (tmp_path / "words.csv").write_text("a,b\n-70,strong\n")
    for data, method, cause in [
        (f"{site['file']},groups=7:8", "sweep", "no sweep is selected"),
        (other, site["measured"], "other weights"),
        (site["test"], "omp", "only the powers"),
        (str(tmp_path / "words.csv"), "sweep", "strong"),
    ]:
        with pytest.raises(beamrig.InputError, match=cause):
            score(data, method)


def test_commands_for_networks_refuse_a_mixture(site, tmp_path):
    model = tmp_path / "gmm.safetensors"
    model.write_bytes(Path(site["measured"][4:]).read_bytes())
    np.save(tmp_path / "x.npy", np.zeros((1, 4), np.float32))
    with pytest.raises(beamrig.InputError, match="no network"):
        beamrig.job("export", input=model, output=tmp_path / "gmm.onnx")
    with pytest.raises(beamrig.InputError, match="no network"):
        beamrig.job("infer", input=tmp_path / "x.npy", **{"infer.model": model})


def test_a_run_simulates_its_own_model_and_its_folder_is_a_source(tmp_path):
    rig = {"array": 16, "data": "scene:street", "profile": "ideal", "probes": 6}
    result = beamrig.run(tmp_path / "run", frames=30, methods=["gmm", "sweep"], **rig)["methods"]
    assert result["gmm"]["probes"] == 6
    assert result["gmm"]["share"] > max(0.9, result["sweep"]["share"])
    assert score(f"{tmp_path / 'run'},as=sweeps", "sweep", probes=16)["top1"] == 1


def test_it_follows_a_user_in_track():
    rig = {"array": 16, "simulate": True, "duration": 0.5, "track.phases": False}
    result = beamrig.track(methods=["gmm", "sweep"], probes=6, pnr=20, **rig)["methods"]
    assert result["gmm"]["share"] > result["sweep"]["share"]


def test_four_probes_on_the_last_day_of_mmrapid(tmp_path, real_data):
    file = real_data("sweeps/mmrapid.npz")
    beamrig.train("gmm", tmp_path / "model", f"{file},groups=0:2")
    assert score(f"{file},groups=2:3", f"gmm={tmp_path / 'model'}", probes=4)["within_1db"] > 0.9


@pytest.mark.parametrize("form", ["angles", "row numbers", "even numbers", "two groups", "weak"])
def test_other_tables_give_the_same_score(site, tmp_path, form):
    power = site["power"][:, :CANDIDATES]
    numbers, rows = np.arange(CANDIDATES), np.arange(len(power))[:, None]
    by_name = np.argsort((2 * numbers).astype(str))
    header, table = {
        "angles": (np.linspace(-44.8, 44.8, CANDIDATES).round(1), power),
        "row numbers": ([], np.hstack([rows, power])),
        "even numbers": ([f"beam{2 * n}" for n in by_name], power[:, by_name]),
        "two groups": (["day", "pass", *numbers], np.hstack([0 * rows, rows + 1, power])),
        "weak": ([], np.vstack([power - 40, np.full(CANDIDATES, np.nan)])),
    }[form]
    np.savetxt(tmp_path / "a.csv", table, "%g", ",", header=",".join(map(str, header)), comments="")
    np.savetxt(tmp_path / "b.csv", power, "%g", ",")
    cut = ",groups=0:1" if form == "two groups" else ""
    if form == "weak":
        with pytest.raises(beamrig.InputError, match="floor=DB"):
            score(f"{tmp_path}/a.csv", "sweep")
        cut = ",floor=-132"
    ours = score(f"{tmp_path}/a.csv{cut}", "sweep", probes=6)
    plain = score(f"{tmp_path}/b.csv", "sweep", probes=6)
    assert ours["loss_db"] == pytest.approx(plain["loss_db"], abs=0.01)


def test_a_codebook_for_training_follows_the_rules_of_any_other(tmp_path):
    np.save(tmp_path / "columns.npy", codebook().T)
    data = tmp_path / "site.npz"
    np.savez(data, power_db=measure(np.linspace(-0.7, 0.7, 50), 1))
    for name, settings in [("columns.npy,axes=elements:beams", {}), ("columns.npy", {"array": 12})]:
        settings |= {"train.codebook": f"{tmp_path}/{name}", "overwrite": True, **SMALL}
        beamrig.train("gmm", output=tmp_path / "m.safetensors", **settings)
        assert score(data, f"gmm={tmp_path}/m.safetensors", probes=8)["within_1db"] > 0.5

"""Codebooks from files, amplitudes in probes, and arrays that have no timed steps."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

import beamrig

N = 16
SINES = np.linspace(-0.9, 0.9, 24)
BOOK = np.exp(1j * np.pi * np.outer(SINES, np.arange(N)))
TAPER = np.hanning(N + 2)[1:-1]
EDER = {"vector_modulator": True, "bits": 6}
UNTIMED = {"max_steps": 0}
# The air's noise is all that disturbs a value.
EXACT = {"pnr": 50, "twin.profile": "ideal", "tx_array.shape": N}


def twin(**array):
    return {f"twin.array.{key}": value for key, value in array.items()}


def run(folder, methods=("sweep",), array=(), frames=12, **settings):
    common = {"data": "scene:block,users=40", "array": N, "twin.profile": "ideal"}
    settings = common | twin(**dict(array)) | settings
    return beamrig.run(folder, frames=frames, methods=list(methods), overwrite=True, **settings)


def column(folder, name, method="sweep"):
    with open(Path(folder) / "frames.csv") as table:
        return [row[name] for row in csv.DictReader(table) if row["method"] == method]


def own_probes(port):
    """Four wide beams of four elements, then five narrow ones within the strongest."""
    sectors = np.array([-0.75, -0.25, 0.25, 0.75])
    wide = np.exp(1j * np.pi * np.outer(sectors, np.arange(N))) * (np.arange(N) < 4)
    centre = sectors[abs(port.sound(wide)).argmax()]
    narrow = np.exp(1j * np.pi * np.outer(centre + np.linspace(-0.22, 0.22, 5), np.arange(N)))
    return narrow[abs(port.sound(narrow)).argmax()]


def by_number(port):
    return int(abs(port.sound(np.arange(port.tx.stored_beams))).argmax())


POWER_ONLY = ["sweep", "hierarchical", "sweep-interpolated", "gmm", own_probes, by_number]


def test_power_only_methods_run_without_timed_steps_and_replay(tmp_path):
    ran = run(tmp_path / "a", POWER_ONLY, UNTIMED, frames=30, record=True)
    methods, sweep = ran["methods"], ran["methods"]["sweep"]
    assert ran["faulty_frames"] == 0
    assert sweep["share"] == pytest.approx(1, abs=0.02)
    assert methods["by_number"]["simulated_rate"] == pytest.approx(ran["bound_rate"], abs=0.03)
    assert methods["sweep-interpolated"]["share"] > 1.02
    assert methods["gmm"]["probes"] <= 6
    assert methods["gmm"]["measured_rate"] > 0.97 * sweep["measured_rate"]
    for name in "hierarchical", "own_probes":
        assert methods[name]["share"] > 0.85
        assert methods[name]["simulated_rate"] is None
        assert methods[name]["loss"]["array"] is None
        assert methods[name]["frames_outside_codebook"] == 30
    assert "a share may pass 100%" in (tmp_path / "a/report.html").read_text()

    again = beamrig.replay(tmp_path / "a", tmp_path / "b", methods=["auto", own_probes, by_number])
    for name, method in methods.items():
        assert again["methods"][name]["measured_rate"] == pytest.approx(method["measured_rate"])
        assert again["methods"][name]["rate_kind"] == "measured"
    with pytest.raises(beamrig.InputError, match=r"probes that were never sent.*no timed steps"):
        beamrig.replay(tmp_path / "a", tmp_path / "c", methods=["hierarchical"], probes=40)
    with pytest.raises(beamrig.InputError, match=r"weights that were never sent"):
        beamrig.replay(
            tmp_path / "a", tmp_path / "d", methods={"fixed": lambda port: BOOK[3] ** 1.1}
        )


def test_methods_that_need_phase_are_told_the_cause(tmp_path):
    class Estimator:
        needs_phase = True

        def step(self, port):
            raise AssertionError

    for method in "ls", "omp", "bayes", "hybrid", "probenet", Estimator:
        with pytest.raises(beamrig.InputError, match="cannot change beams within a burst"):
            run(tmp_path / "a", [method], UNTIMED)


def test_a_method_may_change_between_numbers_and_weights(tmp_path):
    class Alternating:
        steps = 0

        def step(self, port):
            self.steps += 1
            return [5, None, BOOK[2], None][(self.steps - 1) % 4]

    run(tmp_path, [Alternating], UNTIMED, 6, data="scene:street", **{"run.in_order": True})
    assert column(tmp_path, "tx_index", "Alternating") == ["5", "5", "", "", "5", "5"]


def test_a_finer_grid_than_the_dft_needs_no_timed_steps(tmp_path):
    sweep = run(tmp_path, array=UNTIMED, **{"codebook.tx": 64})["methods"]["sweep"]
    assert sweep["probes"] == 64
    assert sweep["share"] > 1.02


@pytest.mark.parametrize("modulator", [False, True])
def test_probes_set_what_the_chip_can(modulator):
    with beamrig.Rig(**EXACT, **twin(**(EDER if modulator else {}))) as rig:
        assert (rig.tx.sets_off, rig.tx.sets_amplitudes) == (True, modulator)
        channel = rig.next().channel.ravel()
        assert abs(rig.sound(np.eye(N))) == pytest.approx(abs(channel) / 4, abs=0.025)
        sizes = TAPER / TAPER.max() if modulator else 1
        expected = abs((BOOK * sizes) @ channel) / 4
        assert abs(rig.sound(7 * BOOK * TAPER)) == pytest.approx(expected, abs=0.08)
        with pytest.raises(beamrig.InputError, match="every weight of probe 0 is 0"):
            rig.sound(np.zeros(N))


def test_a_zero_is_refused_where_elements_stay_on():
    with beamrig.Rig(**EXACT, **twin(mute=False)) as rig:
        rig.next()
        with pytest.raises(beamrig.InputError, match="cannot switch elements off"):
            rig.sound(np.eye(N))


def surveyed(path, array=EDER, **settings):
    """What each beam of a codebook receives. With no timed steps, that is the survey."""
    settings |= EXACT | twin(**array, **UNTIMED) | {"codebook.tx": str(path)}
    with beamrig.Rig(**settings) as rig:
        sizes = abs(rig.next().channel.ravel())
    return sizes / sizes.max()


def headed(names, values):
    lines = [",".join(name.format(e) for e in range(N) for name in names)]
    return "\n".join(lines + [",".join(f"{x:.9g}" for x in row) for row in values])


def savemat(path, arrays):
    """A MAT-file of version 4, which is a header and then each part of a matrix by columns."""
    with open(path, "wb") as file:
        for name, matrix in arrays.items():
            file.write(np.array([0, *matrix.shape, 1, len(name) + 1], "<i4").tobytes())
            file.write(name.encode() + b"\0" + matrix.real.tobytes("F") + matrix.imag.tobytes("F"))


def write_forms(folder, book):
    np.save(folder / "rows.npy", book)
    np.save(folder / "columns.npy", np.asfortranarray(book.T))
    np.savez(folder / "sweeps.npz", weights=book, other=book[:3])
    savemat(folder / "matlab.mat", {"W": book.T})
    np.savetxt(folder / "numpy.csv", book, delimiter=",")
    cells = [[f"{w.real:.9g}{w.imag:+.9g}i" for w in beam] for beam in book]
    (folder / "matlab.csv").write_text("\n".join(map(",".join, cells)))
    pandas = [["", *map(str, range(N))]] + [[str(i), *row] for i, row in enumerate(cells)]
    (folder / "pandas.csv").write_text("\n".join(map(",".join, pandas)))
    sheet = [["beam", *map(str, range(1, N + 1))]] + [[str(i + 1), *c] for i, c in enumerate(cells)]
    (folder / "sheet.csv").write_text("\n".join(map(",".join, sheet)))
    (folder / "parts.csv").write_text(headed(["re{}", "im{}"], book.view(float)))
    rows = [
        f"{beam + 1};{e + 1};{20 * np.log10(abs(w)):.6f};{np.angle(w, deg=True):.6f}"
        for (e, beam), w in np.ndenumerate(book.T)
    ]
    listed = "\r\n".join(["Beam;Element;Gain (dB);Phase (deg)", *rows]).replace(".", ",")
    (folder / "listed.csv").write_text(listed, encoding="utf-8-sig")


def test_every_form_of_file_gives_the_same_beams(tmp_path):
    book = BOOK * TAPER / TAPER.max()
    write_forms(tmp_path, book)
    with beamrig.Rig(**EXACT, **twin(**EDER)) as rig:
        expected = abs(book @ rig.next().channel.ravel())
    expected /= expected.max()
    for path in tmp_path.iterdir():
        assert surveyed(path) == pytest.approx(expected, abs=0.02), path.name


def test_a_square_matlab_matrix_must_say_its_axes(tmp_path):
    np.save(tmp_path / "w.npy", BOOK[:N])
    savemat(tmp_path / "w.mat", {"W": BOOK[:N].T, "other": BOOK})
    with pytest.raises(beamrig.InputError, match="axes=elements:beams"):
        surveyed(f"{tmp_path}/w.mat,var=W")
    stated = surveyed(f"{tmp_path}/w.mat,var=W,axes=elements:beams")
    assert stated == pytest.approx(surveyed(tmp_path / "w.npy"))


@pytest.mark.parametrize("array", [{}, UNTIMED])
def test_sweep_and_gmm_choose_among_the_files_beams_and_replay_without_it(tmp_path, array):
    path = tmp_path / "book.csv"
    path.write_text(headed(["phase{}_deg"], np.angle(BOOK, deg=True)))
    settings = {"codebook.tx": path, "probes": 8, "record": True}
    ran = run(tmp_path / "a", ["sweep", "gmm", "hierarchical"], array, 20, **settings)
    sweep, gmm = ran["methods"]["sweep"], ran["methods"]["gmm"]
    assert (sweep["probes"], ran["arrays"]["tx"]["stored_beams"]) == (24, 24 if array else 0)
    assert sweep["measured_rate"] == pytest.approx(sweep["simulated_rate"], abs=0.05)
    assert gmm["simulated_rate"] > 0.93 * sweep["simulated_rate"]
    chosen = np.array(column(tmp_path / "a", "tx_index"), int)
    channels = np.load(tmp_path / "a/channels.npy").reshape(20, -1)
    gains = abs(channels if array else channels @ BOOK.T)
    assert np.all(gains[np.arange(20), chosen] > 0.9 * gains.max(1))

    path.unlink()
    again = beamrig.replay(tmp_path / "a", tmp_path / "b")
    for name, method in ran["methods"].items():
        assert again["methods"][name]["measured_rate"] == pytest.approx(method["measured_rate"])
        assert again["methods"][name]["made_probes"] == 0
    np.save(tmp_path / "other.npy", BOOK.conj())
    other = {"methods": ["sweep"], "codebook.tx": tmp_path / "other.npy"}
    if array:
        with pytest.raises(beamrig.InputError, match="only the beams of its own codebook"):
            beamrig.replay(tmp_path / "a", tmp_path / "c", **other)
    else:
        assert (
            beamrig.replay(tmp_path / "a", tmp_path / "c", **other)["methods"]["sweep"]["share"]
            > 0.8
        )


def test_files_serve_both_ends(tmp_path):
    np.save(tmp_path / "tx.npy", BOOK)
    np.save(tmp_path / "rx.npy", BOOK[::4, :4])
    books = {f"codebook.{end}": tmp_path / f"{end}.npy" for end in ("tx", "rx")}
    shapes = {"tx_array.shape": N, "rx_array.shape": 4}
    for array in {}, UNTIMED:
        ran = run(tmp_path / "a", array=array, frames=4, **books, **shapes)
        assert ran["methods"]["sweep"]["probes"] == 24 * 6
        assert ran["methods"]["sweep"]["share"] > 0.85


def sivers_texts(tables):
    """The vendor's two generations of file, from {MHz: [64, 16 (Q, I) pairs]}."""
    header = ["#ifndef BOOK\n/* <BEAMBOOK> <BEAMBOOK_TYPE> TX </BEAMBOOK_TYPE>"]
    header += [f"<SUPPORTED_FREQ_MHZ>{','.join(map(str, tables))}</SUPPORTED_FREQ_MHZ> */"]
    older = []
    for mhz, rows in tables.items():
        lines = [", ".join(f"0x{x:02x}" for x in row) for row in rows]
        header += [f"/* <TABLE> <FREQ_MHZ> {mhz} </FREQ_MHZ> */\nconst char table[64][32] =\n{{"]
        header += [
            f"/* <BEAM><INFO>{i} 0.0 0.0</INFO><DATA> */ {{{line}}}, /* </DATA></BEAM> */"
            for i, line in enumerate(lines)
        ]
        header += ["};\n/* </TABLE> */"]
        older += [f"START_TABLE FREQ:{mhz / 1000:.2f} TEMP:25.0", *lines, "END_TABLE"]
    return {"book.h": "\n".join(header) + "\n/* </BEAMBOOK> */", "bf_tx_awv": "\r\n".join(older)}


def loaded_codes(folder, path, **settings):
    """The codes that a sweep of the book sent."""
    settings |= {"codebook.tx": path, "twin.carrier": 60.48e9, "record": True}
    run(folder, array=EDER | UNTIMED, frames=1, **settings)
    return np.load(folder / "iq-codes.npy")[:64]


def test_sivers_books_are_loaded_code_for_code(tmp_path):
    rng = np.random.default_rng(0)
    tables = {mhz: rng.integers(0, 64, (64, 32)) for mhz in (58320, 60480, 62640)}
    words = tables[60480][:, ::2] * 64 + tables[60480][:, 1::2]
    words.astype(">u2").tofile(tmp_path / "ram.bin")
    for name, text in sivers_texts(tables).items():
        (tmp_path / name).write_bytes(text.encode())
    for name in "book.h", "bf_tx_awv", "ram.bin":
        assert np.array_equal(loaded_codes(tmp_path / "a", tmp_path / name), words[:, ::-1]), name
    assert beamrig.replay(tmp_path / "a", tmp_path / "b")["methods"]["sweep"]["probes"] == 64
    for settings, cause in (
        ({"codebook.tx": tmp_path / "book.h", "twin.carrier": 28e9}, "table is for 58.32 GHz"),
        ({"codebook.rx": tmp_path / "book.h", "rx_array.shape": N}, "a book for tx"),
        ({"codebook.tx": tmp_path / "ram.bin", "methods": ["gmm"]}, "patterns are not known"),
        ({"codebook.tx": tmp_path / "ram.bin", "array": {}}, "codes of a Sivers Eder"),
    ):
        with pytest.raises(beamrig.InputError, match=cause):
            run(tmp_path / "c", **({"array": EDER} | settings))


def test_the_real_sivers_book_equals_a_real_ram_image(tmp_path):
    folder = Path(os.environ.get("BEAMRIG_TEST_DATA", "none")) / "arrays/sivers"
    if not folder.is_dir():
        pytest.skip("BEAMRIG_TEST_DATA has no arrays/sivers")
    table = loaded_codes(tmp_path / "a", folder / "bfm06010_tx_beambook.csv")
    assert np.array_equal(table, loaded_codes(tmp_path / "b", folder / "aerpaw_tx_awv_ram.bin"))
    assert np.flatnonzero(table[0] != 0x7DF).tolist() == [7]  # the wide beam has one element


BAD_TABLES = {
    "re0,im0,re1,im1\n1,0,0,1\n": "2 elements, but the array has 16",
    headed(["re{}", "im{}"], np.zeros((1, 2 * N))): "beam 0 are zero",
    headed(["code{}"], np.full((1, N), 64)): "the code 64",
    headed(["phase{}_deg", "amp{}"], np.full((2, 2 * N), 90)): "amp0.* would be left out",
    ",".join(["90"] * N): "may be phases or codes",
    "1+0k,1-0k\n1+0j,1-0j\n": "'1-0k' is not a complex number",
    "beam,element,re,im\n0,0,1,0\n0,0,1,0\n1,0,1,0\n1,1,1,0\n": "this element twice",
    "START_TABLE FREQ:28.00 TEMP:0\n1f,1f\n": "cut short",
    "START_TABLE FREQ:28.00 TEMP:0\n1f,7f\nEND_TABLE\n": "'7f' in beam 0",
}


def test_what_cannot_be_loaded_is_refused_with_its_cause(tmp_path):
    for text, cause in BAD_TABLES.items():
        (tmp_path / "book.csv").write_text(text)
        with pytest.raises(beamrig.InputError, match=cause):
            run(tmp_path / "a", array={"bits": 6}, **{"codebook.tx": tmp_path / "book.csv"})
    np.save(tmp_path / "eye.npy", np.eye(N))
    for key, array, cause in (
        ("codebook.tx", {"mute": False}, "switches element 1 off"),
        ("codebook.tx", {"index_only": True}, "only steers by beam index"),
        ("codebook.rx", {}, "no array at that end"),
    ):
        with pytest.raises(beamrig.InputError, match=cause):
            run(tmp_path / "a", array=array, **{key: tmp_path / "eye.npy"})
    assert not (tmp_path / "a").exists()

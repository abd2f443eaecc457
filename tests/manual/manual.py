"""What is made for the manual: its generated reference, and the runs of its tutorials.

`manual.py` writes the reference pages and the pictures again.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BEAMRIG = Path(os.environ["BEAMRIG_LIBRARY"]).with_name("beamrig")
TUTORIALS = ROOT / "docs/tutorials"
STEP = re.compile(r"(?:Save this as `([^`]+)`:\n\n)?```(\w*)\n(.*?)```", re.DOTALL)
GENERATED = "`scripts/check-manual --write` makes this page from"


def output_of(*words):
    return subprocess.run([BEAMRIG, *words], capture_output=True, text=True, check=True).stdout


def commands_page():
    listed = output_of("--help").split("Commands:\n")[1].split("\n\n")[0]
    commands = [re.split(r"\s{2,}", line.strip()) for line in listed.splitlines()]
    lines = ["# Commands", "", f"{GENERATED} `beamrig COMMAND --help`.", ""]
    lines += ["| command | does |", "|---|---|"]
    lines += [f"| [`{name}`](#{name.replace(' ', '-')}) | {does} |" for name, does in commands]
    for name, _ in commands:
        lines += ["", f"## {name}", "", "```", output_of(*name.split(), "--help").rstrip(), "```"]
    return "\n".join(lines) + "\n"


def keys_page():
    sections = {}
    found = re.findall(
        r"^(\S+): (.*?) ?\(([^()]*)\)\n {4}(.*)$", output_of("settings"), re.MULTILINE
    )
    assert len(found) == len(re.findall(r"(?m)^\S", output_of("settings")))
    for key, default, kind, meaning in found:
        cells = [f"`{key}`", default.strip() and f"`{default.strip()}`", kind, meaning]
        row = " | ".join(re.sub(r"([|<*])", r"\\\1", cell) for cell in cells)
        section = key.split(".")[0] if "." in key else "Keys of all jobs"
        sections.setdefault(section, []).append(f"| {row} |")
    lines = ["# Keys", "", f"{GENERATED} `beamrig settings`."]
    lines[-1] += " [Configuration](configuration.md) says how to write the values."
    for section, rows in sections.items():
        lines += [
            "",
            f"## {section}",
            "",
            "| key | default | kind | meaning |",
            "|---|---|---|---|",
        ]
        lines += rows
    return "\n".join(lines) + "\n"


def reference_pages():
    folder = ROOT / "docs/reference"
    return {folder / "commands.md": commands_page(), folder / "keys.md": keys_page()}


def tutorial_pages():
    """In the index's order, since later ones use the files of earlier ones."""
    names = re.findall(r"\(tutorials/(.*?)\)", (ROOT / "docs/README.md").read_text())
    return [TUTORIALS / name for name in names]


def follow(page, folder):
    """Saves a page's files and runs its commands in one shell, as its reader would."""
    script = ["set -eo pipefail"]
    for name, language, text in STEP.findall(page.read_text()):
        if name:
            (folder / name).write_text(text)
        elif language == "sh":
            text = re.sub(r"(?m)^scripts/.*", "", text)  # .ci/run has those
            failing = r"s=0; \1 || s=$?; [ $s = \2 ]"
            script.append(re.sub(r"(?m)^(.*?) +# exits with (\d)$", failing, text))
    if not (folder / "examples").exists():
        (folder / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(BEAMRIG.parent), str(Path(sys.executable).parent), os.defpath])
    done = subprocess.run(
        ["bash", "-xc", "\n".join(script)],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{page.name}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def origin_of(picture, folder):
    """pictures/RUN/NAME is runs/RUN/NAME. A PNG shows the top of the page with its stem."""
    name = picture.relative_to(TUTORIALS / "pictures")
    file = folder / name if len(name.parts) == 1 else folder / "runs" / name
    return file.with_suffix(".html") if name.suffix == ".png" else file


def pictures_of(page):
    return [
        (page.parent / name).resolve()
        for name in re.findall(r"!\[.*?\]\((.*?)\)", page.read_text())
    ]


def take_picture(picture, folder):
    picture.parent.mkdir(parents=True, exist_ok=True)
    origin = origin_of(picture, folder)
    if origin.suffix != ".html":
        shutil.copyfile(origin, picture)
        return
    flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1000,900"]
    flags += [f"--user-data-dir={folder}/browser", f"--screenshot={picture}"]
    subprocess.run(["chromium", *flags, origin.as_uri()], capture_output=True, check=True)


def main():
    for path, text in reference_pages().items():
        path.write_text(text)
    with tempfile.TemporaryDirectory() as scratch:
        for page in tutorial_pages():
            print(follow(page, Path(scratch)))
            for picture in pictures_of(page):
                take_picture(picture, Path(scratch))


if __name__ == "__main__":
    main()

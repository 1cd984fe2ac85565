#!/usr/bin/env python3
"""Record the real program in tmux as SVG: record.py WHYSH FOLDER

Writes demo.svg, which is animated, and overlay.svg, its last frame in light colours. The model's answers are scripted.
"""

from __future__ import annotations

import html
import http.server
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
import unicodedata
from pathlib import Path

COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT = 96, 27, 8.4, 18
FRAME_SECONDS = 2.5
# Background, text, then the first eight colours.
DARK = "#16181d #d5d9e0 #3b4048 #f0717a #98c379 #e5c07b #61afef #c678dd #56b6c2 #d5d9e0".split()
LIGHT = "#fafafa #2a2c33 #2a2c33 #ca1243 #3f8a3e #986801 #2f62d8 #a626a4 #0184bc #8a8b91".split()
STYLES = {1: 'font-weight="bold"', 2: 'opacity=".6"', 3: 'font-style="italic"', 4: 'text-decoration="underline"'}


def call(command: str, reason: str) -> dict[str, object]:
    arguments = json.dumps({"command": command, "reason": reason, "risk": "low"})
    return {"tool_calls": [{"index": 0, "id": "call", "function": {"name": "run_command", "arguments": arguments}}]}


ANSWERS: list[dict[str, object]] = [
    {"content": "`deploy.sh` writes into **dist/**, which does not exist."} | call("mkdir dist && ./deploy.sh", "Create it and try again."),
    {"content": "That was all: the deploy went through."},
    {"content": "Only the old logs are large."} | call("rm -r logs", "They are rotated copies."),
]


class Model(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        usage = {"prompt_tokens": 2400 - 400 * len(ANSWERS), "completion_tokens": 40}
        event = {"choices": [{"delta": ANSWERS.pop(0), "finish_reason": "stop"}], "usage": usage}
        self.wfile.write(f"HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: {json.dumps(event)}\n\ndata: [DONE]\n\n".encode())


def cells(screen: str, theme: list[str]) -> str:
    shapes: list[str] = []
    colour, styles = theme[1], set[int]()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;:]*)m|([^\x1b]+)", line):
            for code in re.findall(r"38;5;\d+|\d+", codes if text else codes or "0"):
                number = 30 + int(code[5:]) % 8 if ";" in code else int(code)
                if number in (0, 39):
                    colour, styles = theme[1], styles if number else set()
                elif 30 <= number < 38:
                    colour = theme[number - 28]
                else:
                    styles.add(number)
            places = []
            for character in text:
                places.append(f"{10 + column * CELL_WIDTH:.0f}")
                column += 2 if unicodedata.east_asian_width(character) == "W" else 1
            if text and 7 in styles:
                size = f'width="{len(text) * CELL_WIDTH:.0f}" height="{CELL_HEIGHT}"'
                shapes.append(f'<rect x="{places[0]}" y="{8 + row * CELL_HEIGHT}" {size} fill="{colour}"/>')
            elif text.strip():
                look = " ".join(STYLES[style] for style in sorted(styles & STYLES.keys()))
                place = f'x="{places[0]}" y="{22 + row * CELL_HEIGHT}"'
                shapes.append(f'<text {place} fill="{colour}" {look}>{html.escape(text)}</text>')
    return "\n".join(shapes)


def picture(screens: list[str], theme: list[str]) -> str:
    total = FRAME_SECONDS * len(screens)
    frames = [f'<g style="animation-delay:{at * FRAME_SECONDS - total}s">{cells(it, theme)}</g>' for at, it in enumerate(screens)]
    share = f"{100 / len(screens):.2f}%"
    motion = f"g{{opacity:0;animation:show {total}s step-end infinite}}g:last-child{{opacity:1}}"
    motion += f"@keyframes show{{0%{{opacity:1}}{share},to{{opacity:0}}}}"
    size = f'width="{20 + COLUMNS * CELL_WIDTH:.0f}" height="{16 + ROWS * CELL_HEIGHT}"'
    font = 'font-family="Menlo, DejaVu Sans Mono, monospace" font-size="14" xml:space="preserve"'
    style = f"text{{white-space:pre}}{motion if len(screens) > 1 else ''}"
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}><style>{style}</style>'
    return f'{head}<rect {size} rx="8" fill="{theme[0]}"/>{"".join(frames)}</svg>\n'


def record(whysh: str, home: Path, port: int) -> list[str]:
    (home / ".bashrc").write_text("PS1='\\[\\e[34m\\]~/shop\\[\\e[m\\] $ '; cd ~/shop; clear\n")
    (home / "shop/logs").mkdir(parents=True)
    for number in range(3):
        (home / f"shop/logs/app.{number}.log").write_bytes(bytes(4_000_000))
    script = home / "shop/deploy.sh"
    script.write_text("echo using postgres://app:made-up-7pass@db/shop\ncp deploy.sh dist/ && echo deployed\n")
    script.chmod(0o755)
    (home / ".config/whysh").mkdir(parents=True)
    settings = f"provider = 'openai-compatible'\nmodel = 'scripted'\nbase_url = 'http://127.0.0.1:{port}/v1'\n"
    (home / ".config/whysh/config.toml").write_text(settings + "context_window = 8192\n")
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "SHELL": "/bin/bash"}

    def tmux(*words: str) -> str:
        return subprocess.run(["tmux", "-u", "-S", home / "tmux", *words], env=env, check=True, capture_output=True, text=True).stdout

    def frame(expected: str, *keys: str) -> str:
        tmux("send-keys", *keys)
        deadline = time.monotonic() + 10
        while expected not in tmux("capture-pane", "-p"):
            if time.monotonic() > deadline:
                raise TimeoutError(tmux("capture-pane", "-p"))
        return tmux("capture-pane", "-pe")

    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), whysh)
    try:
        frame("shop", "")
        return [
            frame("Not a directory", "./deploy.sh", "Enter"),
            frame("y run", "?? why did that fail", "Enter"),
            frame("went through", "y"),
            frame("Ctrl-P insert", "C-]", "can I free some space here?", "Enter"),
        ]
    finally:
        tmux("kill-server")


def main() -> None:
    whysh, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    server = http.server.HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        screens = record(str(whysh), Path(home), server.server_port)
    (folder / "demo.svg").write_text(picture(screens, DARK))
    (folder / "overlay.svg").write_text(picture(screens[-1:], LIGHT))


if __name__ == "__main__":
    main()

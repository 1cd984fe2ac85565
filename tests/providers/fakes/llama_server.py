#!/usr/bin/env python3
"""Stands in for llama-server. It answers with its process id."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.do_GET()
        answer = {"choices": [{"message": {"content": str(os.getpid())}}]}
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


options = dict(zip(sys.argv[1::2], sys.argv[2::2]))
if b"damaged" in Path(options["--model"]).read_bytes():
    sys.exit("error loading model: damaged")
ThreadingUnixStreamServer(options["--host"], Handler).serve_forever()

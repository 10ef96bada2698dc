"""A tool provider that needs only the standard library and no credentials.

usage: provider.py REGISTRY_URL
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import urlopen


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        words = len(request["arguments"]["text"].split())
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"success": True, "data": {"words": words}}).encode())


server = HTTPServer(("127.0.0.1", 0), Handler)
registration = {
    "serverName": "word counter",
    "namespace": "text",
    "baseUrl": f"http://127.0.0.1:{server.server_port}",
    "tools": [{"name": "count", "description": "Count words", "inputSchema": {"properties": {"text": {"type": "string"}}}}],
}
urlopen(sys.argv[1] + "/tools/register", json.dumps(registration).encode())
server.serve_forever()

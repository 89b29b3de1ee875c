"""Usage: index.py ADDRESS CERTIFICATE

A Python package index on port 443, with one package: greeting. It also serves an empty git
repository, team/app.git. CERTIFICATE has the key too.
"""
import http.server, io, ssl, sys, zipfile

WHEEL = "greeting-1.0-py3-none-any.whl"
FILES = {
    "greeting.py": "print('hello from the index')\n",
    "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
    "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greeting-1.0.dist-info/RECORD": "",
}

wheel = io.BytesIO()
with zipfile.ZipFile(wheel, "w") as archive:
    for name, text in FILES.items():
        archive.writestr(name, text)
PAGES = {
    "/simple/greeting/": ("text/html", f'<a href="https://files.pythonhosted.org/{WHEEL}">{WHEEL}</a>'.encode()),
    f"/{WHEEL}": ("application/zip", wheel.getvalue()),
    "/team/app.git/info/refs?service=git-upload-pack": ("text/plain", b""),
    "/team/app.git/HEAD": ("text/plain", b"ref: refs/heads/main\n"),
}


class Index(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        kind, body = PAGES.get(self.path, ("text/plain", b"here\n"))
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


class Server(http.server.ThreadingHTTPServer):
    def server_bind(self):
        """Without looking its own name up."""
        self.socket.bind(self.server_address)


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[2])
server = Server((sys.argv[1], 443), Index)
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()

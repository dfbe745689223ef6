"""A web server for grinder to download from."""

import http.server

NO_PROXY = {"no_proxy": "*", "NO_PROXY": "*"}


class Site(http.server.ThreadingHTTPServer):
    """Serves `files`, where a text is the address to redirect to, and lists the paths asked for in `requests`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            content = self.server.files.get(self.path)
            body = content if isinstance(content, bytes) else b""
            self.send_response(404 if content is None else 302 if isinstance(content, str) else 200)
            if isinstance(content, str):
                self.send_header("Location", content)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.files, self.requests = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"

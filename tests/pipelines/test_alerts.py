import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from pipelines.alerts import send_alert
from tests.shops import Site, shop, week


def test_an_overdue_week_calls_the_command_and_the_webhook(tmp_path):
    posted = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        command = [
            sys.executable,
            "-c",
            "import sys; open('alert.json', 'w').write(sys.stdin.read())",
        ]
        settings = f'[alerts]\ncommand = {json.dumps(command)}\nwebhook = "http://127.0.0.1:{server.server_port}"\n'
        Site(tmp_path, settings).add(shop(5)).run(6)

    assert posted == [json.loads((tmp_path / "alert.json").read_text())]
    assert (posted[0]["retailer"], posted[0]["week"]) == ("shop", str(week(6)))
    assert posted[0]["message"].startswith("waiting: no sales have arrived")


def test_an_alert_that_cannot_be_sent_is_reported(tmp_path):
    site = Site(tmp_path, '[alerts]\ncommand = ["no-such-program"]\n')
    assert "alerts.command failed" in send_alert(site.project, {}, "It broke")

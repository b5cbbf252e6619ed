"""The sample configuration in a real nginx, which logs everything unless the sample says otherwise."""

import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.support.services import free_port, is_listening, wait_for

pytestmark = pytest.mark.slow

SAMPLE = Path(__file__).parents[2] / "deploy/nginx.conf"
LINK, TESTER_ADDRESS = "/s/trial/you/PERSONAL/?invitation=PERSONAL", "127.0.0.77"


@pytest.fixture
def nginx(tmp_path, web_server):
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout privkey.pem -out fullchain.pem"
    subprocess.run(["openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True)
    ports, sample = {80: free_port(), 443: free_port()}, SAMPLE.read_text()
    for old, new in {
        **{f"listen {port}": f"listen 127.0.0.1:{ours}" for port, ours in ports.items()},
        "/etc/ssl/studies": tmp_path,
        "/var/log/nginx": tmp_path,
        "http://127.0.0.1:8000": web_server.url,
    }.items():
        sample = sample.replace(old, str(new))
    # The folder for bodies cannot be written, which nginx reports at its highest level for a request.
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log error.log info; events {{}}
        http {{
            access_log access.log;
            client_body_temp_path bodies; proxy_temp_path temp;
            fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
            server {{ listen 127.0.0.1:{ports[80]}; server_name other.example.org; }}
            {sample}
        }}""")
    process = subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"])
    try:
        wait_for(lambda: process.poll() is not None or is_listening(ports[443]), "nginx")
        assert process.poll() is None, (tmp_path / "error.log").read_text()
        (tmp_path / "bodies").rmdir()
        yield ports
    finally:
        process.terminate()
        process.wait()


def ask(port, start, *headers, body="", host="studies.example.org", secure=True):
    link = socket.create_connection(("127.0.0.1", port), 30, (TESTER_ADDRESS, 0))
    if secure:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        link = context.wrap_socket(link, server_hostname=host)
    lines = [
        f"{start} HTTP/1.1",
        f"Host: {host}",
        f"Referer: {LINK}",
        "Connection: close",
        *headers,
        "",
        body,
    ]
    with link:
        link.sendall("\r\n".join(lines).encode())
        return link.recv(65_536).decode()


def test_no_log_holds_a_personal_link_or_a_testers_address(nginx, web_server, tmp_path):
    plain, secure = nginx[80], nginx[443]
    web_server.replies = [(200, "A page"), (200, "A page"), 0]
    replies = [
        ask(secure, f"GET {LINK}"),
        ask(secure, f"GET {LINK}", host="alias.example.org"),
        ask(secure, f"GET {LINK}"),  # the application hangs up
        ask(secure, f"POST {LINK}", "Content-Length: 4000000"),
        ask(secure, "POST /admin/join/PERSONAL/", "Content-Length: 4000000000"),
        ask(secure, f"POST {LINK}", "Content-Length: 30000", body="a" * 30_000),
        ask(secure, f"GET {LINK}{'a' * 9_000}"),
        ask(secure, f"GET {LINK}", secure=False),
    ]
    web_server.__exit__()
    replies += [ask(secure, f"GET {path}") for path in (LINK, "/admin/password-reset/1/PERSONAL/")]
    replies += [
        ask(plain, f"GET {LINK}", host="alias.example.org", secure=False),
        ask(plain, f"GET {LINK}{'a' * 9_000}", secure=False),
        ask(plain, f"GET {LINK}", secure=False),
    ]
    logs = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert [line for line in logs.splitlines() if "PERSONAL" in line or TESTER_ADDRESS in line] == []
    statuses = [int(reply.split()[1]) for reply in replies]
    assert statuses == [200, 200, 502, 413, 413, 500, 414, 400, 502, 502, 301, 414, 301]
    assert f"Location: https://studies.example.org{LINK}\r\n" in replies[-1]
    assert (tmp_path / "studyplatform.log").read_text().count(" status=502 ") == 3

//! A loopback web server for the modules that make requests.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;
use std::thread;

use serde_json::json;
use tiny_http::{Header, Request, Response, Server};
use tokio::net::TcpSocket;
use winvoke_tests::Placeholders;

pub(super) struct WebServer {
    server: Arc<Server>,
    /// Bound but not listening, so that nothing else can take the port.
    closed: TcpSocket,
}

impl WebServer {
    pub(super) fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let serving = Arc::clone(&server);
        thread::spawn(move || {
            for mut request in serving.incoming_requests() {
                let response = answer(&mut request);
                let _ = request.respond(response);
            }
        });
        let closed = TcpSocket::new_v4().unwrap();
        closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self { server, closed }
    }

    pub(super) fn placeholders(&self) -> Placeholders {
        let port = self.server.server_addr().to_ip().unwrap().port();
        let closed_port = self.closed.local_addr().unwrap().port();
        Placeholders::default()
            .with("@WEB@", &format!("http://127.0.0.1:{port}"))
            .with("@WEB_PORT@", &port.to_string())
            .with("@CLOSED_PORT@", &closed_port.to_string())
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(request: &mut Request) -> Response<Cursor<Vec<u8>>> {
    const JSON: &str = "Content-Type: application/json; charset=utf-8";
    const TEXT: &str = "Content-Type: text/plain; charset=utf-8";
    let (status, header, body) = match request.url().split('?').next().unwrap() {
        "/json" => {
            let document = json!({"text": "é {{ x }}", "list": [[1], []], "half": 0.5, "no": null});
            (200, JSON, document.to_string())
        }
        "/echo" => (200, JSON, echo(request)),
        "/file.txt" => (200, TEXT, "héllo\r\n".into()),
        "/redirect" => (302, "Location: /file.txt", String::new()),
        _ => (404, TEXT, "nothing here".into()),
    };
    Response::from_data(body)
        .with_status_code(status)
        .with_header(header.parse::<Header>().unwrap())
        .with_header("Server: test".parse::<Header>().unwrap())
        .with_header(
            "Date: Thu, 29 Feb 2024 10:00:00 GMT"
                .parse::<Header>()
                .unwrap(),
        )
}

/// The request itself, less its `Host` header, whose length may vary.
fn echo(request: &mut Request) -> String {
    let mut body = String::new();
    request.as_reader().read_to_string(&mut body).unwrap();
    let headers: BTreeMap<_, _> = (request.headers().iter())
        .filter(|header| !header.field.equiv("Host"))
        .map(|header| (header.field.to_string(), header.value.to_string()))
        .collect();
    let method = request.method().as_str();
    json!({"method": method, "url": request.url(), "headers": headers, "body": body}).to_string()
}

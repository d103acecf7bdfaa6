//! The loopback server. It serves one page from memory, and takes connections from it and from links.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use tungstenite::handshake::machine::TryParse;
use tungstenite::handshake::server::{Request, create_response, write_response};
use tungstenite::http::uri::Authority;
use tungstenite::http::{Response, StatusCode, header};

const PAGE: &str = concat!(
    include_str!("../../web/webgpu/page.html"),
    "<script type=\"module\">",
    include_str!("../../web/webgpu/page.js"),
    "</script>"
);
/// Follows the token in the path that a link asks for.
pub(super) const LINK_PATH: &str = "/link";
const LONGEST_REQUEST: u64 = 1 << 16;
const REQUEST_PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Server {
    /// Of the page. Its path is the token.
    pub address: String,
    /// WebSockets whose handshake is done.
    pub pages: Receiver<TcpStream>,
    pub links: Receiver<TcpStream>,
}

#[derive(Clone)]
struct Doorman {
    path: String,
    pages: Sender<TcpStream>,
    links: Sender<TcpStream>,
}

impl Server {
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let path = format!("/{:032x}", rand::random::<u128>());
        let address = format!("http://{}{path}", listener.local_addr()?);
        let ((new_pages, pages), (new_links, links)) = (channel(), channel());
        let doorman = Doorman { path, pages: new_pages, links: new_links };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let doorman = doorman.clone();
                // A browser opens spare connections, and says nothing on them.
                let _ = std::thread::Builder::new().spawn(move || doorman.answer(stream));
            }
        });
        Ok(Self { address, pages, links })
    }
}

impl Doorman {
    fn answer(&self, mut stream: TcpStream) -> tungstenite::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(REQUEST_PATIENCE))?;
        let request = read_request(&stream)?;
        stream.set_read_timeout(None)?;
        let rest = request.uri().path().strip_prefix(&self.path).filter(|_| is_local(&request));
        let (is_socket, has_origin) = (
            request.headers().contains_key(header::UPGRADE),
            request.headers().contains_key(header::ORIGIN),
        );
        let (status, body) = match (rest, is_socket, has_origin) {
            (Some(""), false, _) => (StatusCode::OK, PAGE),
            (Some(""), true, true) => {
                write_response(&stream, &create_response(&request)?)?;
                return hand_over(stream, &self.pages);
            }
            (Some(LINK_PATH), false, false) => return hand_over(stream, &self.links),
            _ => (StatusCode::FORBIDDEN, "Open the whole address that kernel-assay printed."),
        };
        let response = Response::builder()
            .status(status)
            .header(header::CONTENT_TYPE, "text/html; charset=utf-8")
            .header(header::CONTENT_LENGTH, body.len())
            .header(header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'")
            .header(header::CACHE_CONTROL, "no-store")
            .header(header::CONNECTION, "close");
        write_response(&stream, &response.body(())?)?;
        Ok(stream.write_all(body.as_bytes())?)
    }
}

fn hand_over(stream: TcpStream, to: &Sender<TcpStream>) -> tungstenite::Result<()> {
    to.send(stream).map_err(|_| tungstenite::Error::ConnectionClosed)
}

fn read_request(stream: &TcpStream) -> tungstenite::Result<Request> {
    let (mut stream, mut head, mut piece) = (stream.take(LONGEST_REQUEST), Vec::new(), [0; 4096]);
    loop {
        match stream.read(&mut piece)? {
            0 => return Err(tungstenite::Error::ConnectionClosed),
            length => head.extend_from_slice(&piece[..length]),
        }
        if let Some((_, request)) = Request::try_parse(&head)? {
            return Ok(request);
        }
    }
}

/// Whether it is addressed to loopback, and comes from no other site. Forwarding may change the port.
fn is_local(request: &Request) -> bool {
    let host = request.headers().get(header::HOST);
    let host = host.and_then(|host| Authority::try_from(host.as_bytes()).ok());
    host.is_some_and(|host| {
        let origin = request.headers().get(header::ORIGIN);
        matches!(host.host(), "127.0.0.1" | "localhost" | "[::1]")
            && origin.is_none_or(|origin| *origin == format!("http://{host}"))
    })
}

#[test]
fn a_request_needs_the_token_and_its_own_origin() {
    let server = Server::start().unwrap();
    let (host, token) = server.address["http://".len()..].split_once('/').unwrap();
    let status = |path: &str, named_host: &str, headers: &str| {
        let mut stream = TcpStream::connect(host).unwrap();
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {named_host}\r\n{headers}\r\n").unwrap();
        let mut start = [0; "HTTP/1.1 200".len()];
        stream.read_exact(&mut start).unwrap();
        String::from_utf8_lossy(&start[start.len() - 3..]).into_owned()
    };
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                   Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";
    let (page, socket) = (format!("/{token}"), format!("{upgrade}Origin: http://{host}\r\n"));
    let foreign = "Origin: http://other.invalid\r\n";
    for (path, named_host, headers) in [
        ("/", host, ""),
        (LINK_PATH, host, ""),
        (&page[..page.len() - 1], host, ""),
        (&format!("{page}/../Cargo.toml"), host, ""),
        ("/", host, &socket),
        (&page, "other.invalid", ""),
        (&page, host, upgrade),
        (&page, host, &format!("{upgrade}{foreign}")),
        (&format!("{page}{LINK_PATH}"), host, foreign),
    ] {
        assert_eq!(status(path, named_host, headers), "403", "{path} {named_host} {headers}");
    }
    assert!(server.pages.try_recv().is_err() && server.links.try_recv().is_err());
    assert_eq!(status(&page, "localhost:8000", ""), "200");
    assert_eq!(status(&page, host, &socket), "101");
}

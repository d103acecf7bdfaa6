//! A connection to the page. Requests are JSON, and web/webgpu/page.js carries them out in order.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Bytes, Message, WebSocket};

use super::keeper;
use super::server::LINK_PATH;
use crate::virtual_device::Trouble;

/// The browser and its adapter, in WebGPU's own words.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Description {
    pub brand: String,
    pub version: String,
    pub adapter: String,
    pub is_fallback: bool,
    /// Of the device, and of the language.
    pub features: Vec<String>,
    pub limits: BTreeMap<String, u64>,
    pub subgroup_sizes: [u32; 2],
}

impl Description {
    pub fn browser(&self) -> String {
        format!("{} {}", self.brand, self.version)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Reply<V> {
    Value(V),
    Refused(String),
    OutOfMemory(()),
    Lost(String),
}

#[derive(Debug)]
pub(super) struct Link {
    /// Or why the page is lost.
    socket: Result<WebSocket<TcpStream>, String>,
    /// Whether it was told anything since it last waited.
    has_work: bool,
}

impl Link {
    /// The page opens a device of its own for each link.
    pub fn open() -> Result<(Self, Description), String> {
        let address = keeper::address().ok_or("only the command line can start a browser")?;
        let attempt = || {
            let stream = connect(&address).map_err(|error| Trouble::Refused(error.to_string()))?;
            let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
            // The keeper passes bytes on as they are, so this is the server's end of the page's socket.
            let socket = Ok(WebSocket::from_raw_socket(stream, Role::Server, Some(config)));
            let mut link = Self { socket, has_work: false };
            link.ask(&json!({ "op": "open" })).map(|description| (link, description))
        };
        // A page may have been closed while it was free.
        let again = |trouble| if let Trouble::Lost(_) = trouble { attempt() } else { Err(trouble) };
        attempt().or_else(again).map_err(|trouble| trouble.to_string())
    }

    /// Any trouble that comes of it is reported by the next wait.
    pub fn tell(&mut self, request: &Value, bytes: Option<&[u8]>) -> Result<(), Trouble> {
        self.has_work = true;
        self.on_socket(|socket| {
            // The bytes come first, so that the page has them when it reads the request.
            bytes.map_or(Ok(()), |bytes| socket.write(Message::binary(bytes.to_vec())))?;
            socket.write(Message::text(request.to_string()))
        })
    }

    pub fn ask<V: DeserializeOwned>(&mut self, request: &Value) -> Result<V, Trouble> {
        self.ask_with_bytes(request).map(|(value, _)| value)
    }

    /// With the bytes that came before the reply.
    pub fn ask_with_bytes<V: DeserializeOwned>(
        &mut self,
        request: &Value,
    ) -> Result<(V, Bytes), Trouble> {
        let mut bytes = Bytes::new();
        let text = self.on_socket(|socket| {
            socket.send(Message::text(request.to_string()))?;
            loop {
                match socket.read()? {
                    Message::Text(text) => return Ok(text),
                    Message::Binary(sent) => bytes = sent,
                    _ => {}
                }
            }
        })?;
        match serde_json::from_str(&text) {
            Ok(Reply::Value(value)) => Ok((value, bytes)),
            Ok(Reply::Refused(cause)) => Err(Trouble::Refused(cause)),
            Ok(Reply::OutOfMemory(())) => Err(Trouble::OutOfMemory),
            Ok(Reply::Lost(cause)) => Err(self.lose(cause)),
            Err(error) => Err(self.lose(format!("the page's reply is garbled: {error}"))),
        }
    }

    pub fn wait(&mut self) -> Result<(), Trouble> {
        match std::mem::take(&mut self.has_work) {
            true => self.ask(&json!({ "op": "wait" })),
            false => self.on_socket(|_| Ok(())),
        }
    }

    fn on_socket<V>(
        &mut self,
        work: impl FnOnce(&mut WebSocket<TcpStream>) -> tungstenite::Result<V>,
    ) -> Result<V, Trouble> {
        let socket = self.socket.as_mut().map_err(|cause| Trouble::Lost(cause.clone()))?;
        work(socket).map_err(|_| self.lose("the browser's page was closed, or crashed".into()))
    }

    fn lose(&mut self, cause: String) -> Trouble {
        self.socket = Err(cause.clone());
        Trouble::Lost(cause)
    }
}

/// Returns once the keeper has a page for it.
fn connect(address: &str) -> io::Result<TcpStream> {
    let (host, token) = address.trim_start_matches("http://").split_once('/').unwrap_or_default();
    let (mut stream, mut line) = (TcpStream::connect(host)?, String::new());
    stream.set_nodelay(true)?;
    stream.write_all(
        format!("GET /{token}{LINK_PATH} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes(),
    )?;
    BufReader::new(&stream).read_line(&mut line)?;
    serde_json::from_str::<Result<String, String>>(&line)?.map(|_| stream).map_err(io::Error::other)
}

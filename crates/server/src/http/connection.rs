//! One connection to the standalone HTTP server. It is closed if the client stalls.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};
use tokio_util::sync::CancellationToken;

/// hyper's buffer size in each direction, and the limit on the size of a request's headers.
const MAX_BUFFER_BYTES: usize = 128 * 1024;
/// The header timeout, as a multiple of the stall timeout. hyper counts the idle time between
/// requests toward it, so by default it must exceed a proxy's idle timeout (commonly a minute).
/// Otherwise the proxy would send requests on connections that are closing.
const HEADER_TIMEOUT_FACTOR: u32 = 4;

/// Serves requests until the client leaves or stalls. On `stopping`, finishes the current response.
pub(super) async fn serve(
    stream: TcpStream,
    router: Router,
    stall_timeout: Duration,
    stopping: CancellationToken,
) {
    // Without this, the second write of a streamed reply waits for a TCP acknowledgement.
    let _ = stream.set_nodelay(true);
    // Otherwise the kernel buffers megabytes, and a slow client seems stalled while it reads them.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(MAX_BUFFER_BYTES as u32);

    let socket = TokioIo::new(WriteTimeoutStream { stream, stall_timeout, deadline: None });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(stall_timeout * HEADER_TIMEOUT_FACTOR)
        .max_buf_size(MAX_BUFFER_BYTES)
        .max_header_size(MAX_BUFFER_BYTES)
        .serve_connection(socket, TowerToHyperService::new(router));
    let mut connection = pin!(connection);
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// A stream whose writes fail once they have been blocked for `stall_timeout`.
struct WriteTimeoutStream {
    stream: TcpStream,
    stall_timeout: Duration,
    /// Set while writes are blocked.
    deadline: Option<Pin<Box<Sleep>>>,
}

impl Drop for WriteTimeoutStream {
    fn drop(&mut self) {
        // Reset the connection. After a normal close, the kernel would keep the unsent data for a
        // client that never reads.
        if self.deadline.is_some() {
            let _ = self.stream.set_zero_linger();
        }
    }
}

impl AsyncRead for WriteTimeoutStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for WriteTimeoutStream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, stall_timeout, deadline } = self.get_mut();
        // Windows buffers a write of any size whole, which would hide a client that does not read.
        let is_too_large = cfg!(windows) && slices.iter().any(|one| one.len() > MAX_BUFFER_BYTES);
        let written = match slices.iter().find(|one| is_too_large && !one.is_empty()) {
            Some(first) => {
                Pin::new(stream).poll_write(context, &first[..first.len().min(MAX_BUFFER_BYTES)])
            }
            None => Pin::new(stream).poll_write_vectored(context, slices),
        };
        if written.is_ready() {
            *deadline = None;
            return written;
        }
        let deadline = deadline.get_or_insert_with(|| Box::pin(sleep(*stall_timeout)));
        deadline.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

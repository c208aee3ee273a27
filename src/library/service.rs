use std::convert::Infallible;
use std::fmt::Display;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response};
use http_body_util::combinators::BoxBody;

/// Streamable HTTP as a tower service, from [`Server::into_service`](crate::Server::into_service).
#[derive(Clone)]
pub struct HttpService(pub(crate) resourcery_server::HttpService);

impl<B> tower_service::Service<Request<B>> for HttpService
where
    B: http_body::Body<Data: Send, Error: Display> + Send + 'static,
{
    type Response = Response<BoxBody<Bytes, Infallible>>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let service = self.0.clone();
        Box::pin(async move { Ok(service.handle(request).await) })
    }
}

//! The first page of a site, which shows whether the site is up and `url` is right.

use resourcery_core::{Error, Result};
use url::Url;

use super::index::MAX_REDIRECTS;
use super::visit::{Answer, Visitor};
use crate::web::robots;

/// The addresses that `url` leads through, with their answers.
pub(super) type Start = Vec<(Url, Result<Answer>)>;

/// Fetches the first page, through any redirects.
pub(super) async fn fetch(visitor: Visitor<'_>) -> Start {
    let scope = visitor.scope();
    let mut url = scope.path(&scope.start).map_or(&scope.root, |_| &scope.start).clone();
    let mut chain = Start::new();
    while chain.len() <= MAX_REDIRECTS {
        let mut answer = visitor.visit(&url).await;
        // Some servers do not take a folder to mean its index.
        if matches!(answer, Ok(Answer::Gone(_)))
            && let Ok(index) = scope.root.join("index.html")
            && scope.key(&index) == scope.key(&url)
        {
            answer = visitor.visit(&index).await;
        }
        let next = if let Ok(Answer::Moved(_, next)) = &answer { Some(next.clone()) } else { None };
        chain.push((url, answer));
        let Some(next) = next else { break };
        url = next;
    }
    chain
}

/// Why the first page is no page, if it is none.
pub(super) fn problem(start: &Start) -> Option<Error> {
    let (url, answer) = start.last()?;
    Some(Error::failed(match answer {
        Ok(Answer::Page(_)) => return None,
        Ok(Answer::Moved(..)) => format!("{url} redirects in a circle"),
        Ok(Answer::Left(target)) => {
            format!("{url} redirects to {target}, which is outside `url`; set `url` to that")
        }
        Ok(Answer::Gone(why)) => format!("there is no page at {url}: {why}; check `url`"),
        Ok(Answer::Forbidden) => robots::forbidden(url).to_string(),
        Err(error) => error.to_string(),
    }))
}

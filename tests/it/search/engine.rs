//! Running one test on both engines of the index.

use crate::harness::*;

/// Makes two tests of each function, which takes an [`Engine`].
macro_rules! on_both_engines {
    ($($test:ident)*) => {
        mod embedded {$(
            #[test]
            fn $test() {
                super::$test(&super::Engine::Embedded);
            }
        )*}
        mod opensearch {$(
            #[test]
            #[ignore = "needs OpenSearch"]
            fn $test() {
                super::$test(&super::Engine::Shared(crate::harness::OpenSearch::new()));
            }
        )*}
    };
}
pub(super) use on_both_engines;

pub(super) enum Engine {
    Embedded,
    Shared(OpenSearch),
}

impl Engine {
    /// Makes the config of `scratch` use this engine, and fills a shared index. A source may be unreadable.
    pub(super) fn prepare(&self, scratch: &Scratch) {
        let Self::Shared(cluster) = self else { return };
        if !std::fs::read_to_string(scratch.path("resourcery.toml")).unwrap().contains("[search]") {
            let url = format!("{}/{}", OpenSearch::url(), cluster.name);
            scratch.append("resourcery.toml", &format!("\n[search]\nurl = '{url}'\n"));
        }
        assert_has(scratch.run(&["index"]).err, "Updated ");
    }

    pub(super) fn serve(&self, scratch: &Scratch) -> Session {
        self.prepare(scratch);
        scratch.serve()
    }

    pub(super) fn listen(&self, scratch: &Scratch) -> Listening {
        self.prepare(scratch);
        scratch.listen()
    }
}

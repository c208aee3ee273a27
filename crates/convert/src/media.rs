//! What the headers of images, audio and video say. Nothing is decoded.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use resourcery_core::Seekable;
use serde_json::{Value, json};
use symphonia::core::codecs::CodecParameters;
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::units::{Duration, TimeBase};

use crate::{Outcome, pattern};

const SVG_HEAD: u64 = 8 * 1024;

pub(crate) fn facts(mime_type: &str, mut content: Box<dyn Seekable>, size: u64) -> Outcome<Value> {
    content.rewind().map_err(|error| error.to_string())?;
    match mime_type.split_once('/') {
        Some(("image", "svg+xml")) => Ok(svg_size(content)),
        Some(("image", _)) => {
            let size = imagesize::reader_size(BufReader::new(content))
                .map_err(|error| format!("its dimensions cannot be read: {error}"))?;
            Ok(json!({ "width": size.width, "height": size.height }))
        }
        Some(("audio" | "video", _) | (_, "ogg")) => recording(Recording { content, size }),
        _ => Ok(Value::Null),
    }
}

/// In pixels, from `width` and `height`, or else from `viewBox`.
fn svg_size(content: impl Read) -> Value {
    let mut head = Vec::new();
    let _ = content.take(SVG_HEAD).read_to_end(&mut head);
    let head = String::from_utf8_lossy(&head);
    let tag = pattern!(r"<svg\s[^>]*").find(&head).map_or("", |tag| tag.as_str());
    let side = |name: &str, index: usize| {
        let lengths =
            pattern!(r#"\s(width|height)\s*=\s*["']([\d.]+)(?:px)?["']"#).captures_iter(tag);
        let own = lengths.filter(|found| found[1] == *name).find_map(|found| found.get(2));
        let boxed = || {
            pattern!(r#"viewBox\s*=\s*["'][-\d.]+[ ,]+[-\d.]+[ ,]+([\d.]+)[ ,]+([\d.]+)"#)
                .captures(tag)?
                .get(index)
        };
        own.or_else(boxed)?.as_str().parse::<serde_json::Number>().ok()
    };
    json!({ "width": side("width", 1), "height": side("height", 2) })
}

fn recording(recording: Recording) -> Outcome<Value> {
    let stream = MediaSourceStream::new(Box::new(recording), Default::default());
    let reader = symphonia::default::get_probe()
        .probe(&Default::default(), stream, Default::default(), Default::default())
        .map_err(|error| format!("its duration cannot be read: {error}"))?;
    let seconds = |base: Option<TimeBase>, length: Option<Duration>| {
        Some(base?.calc_duration(length?)?.as_secs_f64())
    };
    let tracks =
        reader.tracks().iter().filter_map(|track| seconds(track.time_base, track.duration));
    let whole = reader.media_info();
    let duration = tracks.chain(seconds(whole.time_base, whole.duration)).reduce(f64::max);
    let duration = duration.ok_or("its header gives no duration")?;
    let picture = reader.tracks().iter().find_map(|track| match &track.codec_params {
        Some(CodecParameters::Video(video)) => video.width.zip(video.height),
        _ => None,
    });
    let (width, height) = picture.unzip();
    Ok(
        json!({ "duration": (duration * 1000.0).round() / 1000.0, "width": width, "height": height }),
    )
}

struct Recording {
    content: Box<dyn Seekable>,
    size: u64,
}

impl Read for Recording {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

impl Seek for Recording {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.content.seek(to)
    }
}

impl MediaSource for Recording {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.size)
    }
}

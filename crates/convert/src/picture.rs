//! Making an image fit to be shown to a model.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits, Rgba,
    RgbaImage,
};
use resourcery_core::{FittedImage, format_size};

use crate::Outcome;

/// Models refuse a longer side than this.
const LONGEST_ACCEPTED: u32 = 8000;
/// They scale down to less than this themselves.
const LONGEST_SCALED: u32 = 2000;
const MOST_DECODED: u64 = 512 * 1024 * 1024;
const JPEG_QUALITY: u8 = 85;

/// The type of an image that can be shown as it is.
pub(crate) fn type_if_fit(bytes: &[u8], room: usize) -> Option<&'static str> {
    let format = image::guess_format(bytes).ok()?;
    let is_accepted = matches!(
        format,
        ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::WebP
    );
    let is_long = imagesize::blob_size(bytes)
        .is_ok_and(|size| size.width.max(size.height) > LONGEST_ACCEPTED as usize);
    // A model's host fails the whole request over a damaged image, so one that is cut short is decoded first.
    let end = &bytes[bytes.len().saturating_sub(4096)..];
    let is_whole = match format {
        ImageFormat::Png => end.windows(4).any(|window| window == b"IEND"),
        ImageFormat::Jpeg => end.windows(2).any(|window| window == b"\xff\xd9"),
        _ => true,
    };
    (is_accepted && is_whole && !is_long && bytes.len() <= room).then(|| format.to_mime_type())
}

pub(crate) fn fit(bytes: &[u8], room: usize) -> Outcome<FittedImage> {
    scale(bytes, room).map_err(|error| match error {
        ImageError::Limits(_) => {
            format!(
                "the image unpacks to more than the limit of {}; try `as=meta`",
                format_size(MOST_DECODED)
            )
        }
        ImageError::Unsupported(_) => {
            "only PNG, JPEG, GIF, WebP, BMP and TIFF images can be shown; try `as=meta`".to_owned()
        }
        error => format!("the image is damaged: {error}"),
    })
}

fn scale(bytes: &[u8], room: usize) -> ImageResult<FittedImage> {
    let (original, is_photo) = decode(bytes)?;
    let (width, height) = (original.width(), original.height());
    let mut side = width.max(height).min(LONGEST_SCALED);
    loop {
        let image = original.thumbnail(side, side);
        let mut encoded = Vec::new();
        if !is_photo {
            image.to_rgba8().write_to(&mut Cursor::new(&mut encoded), ImageFormat::Png)?;
        }
        let format = if is_photo || encoded.len() > room {
            encoded.clear();
            JpegEncoder::new_with_quality(&mut encoded, JPEG_QUALITY)
                .encode_image(&on_white(&image).into_rgb8())?;
            ImageFormat::Jpeg
        } else {
            ImageFormat::Png
        };
        if encoded.len() <= room || side <= 1 {
            let mime_type = format.to_mime_type().to_owned();
            let change = match side < width.max(height) {
                true => format!(
                    "scaled down from {width}x{height} to {}x{}",
                    image.width(),
                    image.height()
                ),
                false => format!("saved again, at its size of {width}x{height},"),
            };
            let notice = format!(
                "The image is {change} as {mime_type}, to fit, and has no further frames or pages. The resource has the original."
            );
            return Ok(FittedImage { bytes: encoded, mime_type, notice: Some(notice) });
        }
        side = side * 3 / 4;
    }
}

/// The image the right way up, and whether it was a JPEG.
fn decode(bytes: &[u8]) -> ImageResult<(DynamicImage, bool)> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let is_photo = reader.format() == Some(ImageFormat::Jpeg);
    let mut decoder = reader.into_decoder()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MOST_DECODED);
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok((image, is_photo))
}

/// JPEG has no transparency, and what lies under it is often black, as text is.
fn on_white(image: &DynamicImage) -> DynamicImage {
    let mut page = RgbaImage::from_pixel(image.width(), image.height(), Rgba([255; 4]));
    image::imageops::overlay(&mut page, &image.to_rgba8(), 0, 0);
    page.into()
}

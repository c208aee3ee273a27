//! Which file systems report every change.

use std::path::Path;

/// Whether only this kernel can change `folder`. A network or FUSE mount accepts a watch, and then
/// reports nothing that others do.
#[cfg(target_os = "linux")]
pub(super) fn reports_every_change(folder: &Path) -> bool {
    // ext2 to ext4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs, as `statfs` names them.
    const LOCAL: [u32; 8] = [
        0xEF53,
        0x5846_5342,
        0x9123_683E,
        0x2FC1_2FC1,
        0xF2F5_2010,
        0xCA45_1A4E,
        0x0102_1994,
        0x794C_7630,
    ];
    rustix::fs::statfs(folder).is_ok_and(|facts| LOCAL.contains(&(facts.f_type as u32)))
}

/// Windows and macOS send events some time after the change, and `notify` cannot wait for them.
#[cfg(not(target_os = "linux"))]
pub(super) fn reports_every_change(_: &Path) -> bool {
    false
}

//! Builds collection archives, sound or not.

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

#[derive(Clone)]
pub(super) struct Built {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) dependencies: Value,
    pub(super) bytes: Vec<u8>,
    pub(super) sha256: String,
}

/// A name, a type, and the content or the link's target.
pub(super) type Entry<'a> = (&'a str, EntryType, &'a str);

pub(super) fn sha256(bytes: &[u8]) -> String {
    let digest = Sha256::digest(bytes);
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn build(label: &str, dependencies: Value) -> Built {
    build_with(label, dependencies, &[])
}

/// `label` is `namespace.name:version`. FILES.json lists `extra` too.
pub(super) fn build_with(label: &str, dependencies: Value, extra: &[Entry]) -> Built {
    let (name, version) = label.split_once(':').unwrap();
    let (namespace, short) = name.split_once('.').unwrap();
    let usual = [
        ("plugins", EntryType::Directory, ""),
        ("plugins/modules", EntryType::Directory, ""),
        ("plugins/modules/which.ps1", EntryType::Regular, label),
    ];
    let entries = [&usual[..], extra].concat();
    let listing = |(name, kind, content): &Entry| match kind {
        EntryType::Regular => json!({"name": name, "ftype": "file", "chksum_type": "sha256",
            "chksum_sha256": sha256(content.as_bytes()), "format": 1}),
        _ => {
            json!({"name": name, "ftype": "dir", "chksum_type": null, "chksum_sha256": null, "format": 1})
        }
    };
    let files = json!({"files": Vec::from_iter(entries.iter().map(listing)), "format": 1});
    let files = files.to_string();
    let manifest = json!({
        "collection_info": {"namespace": namespace, "name": short, "version": version, "dependencies": dependencies},
        "file_manifest_file": listing(&("FILES.json", EntryType::Regular, &files)),
        "format": 1,
    });
    let manifest = manifest.to_string();
    let first = [
        ("MANIFEST.json", EntryType::Regular, manifest.as_str()),
        ("FILES.json", EntryType::Regular, files.as_str()),
    ];

    let mut tar = Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, kind, content) in first.iter().chain(&entries) {
        let mut header = Header::new_old();
        // The crate's own setters refuse the names that these tests are about.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let data = if *kind == EntryType::Regular {
            content.as_bytes()
        } else {
            header.set_link_name_literal(content).unwrap();
            &[]
        };
        header.set_entry_type(*kind);
        header.set_mode(if kind.is_dir() { 0o755 } else { 0o644 });
        header.set_size(data.len() as u64);
        header.set_cksum();
        tar.append(&header, data).unwrap();
    }
    let bytes = tar.into_inner().unwrap().finish().unwrap();
    Built {
        name: name.into(),
        version: version.into(),
        dependencies,
        sha256: sha256(&bytes),
        bytes,
    }
}

//! Sends files and folders to the host.

use super::link::Link;
use super::source::{Batch, Source};
use super::{Upload, Uploaded};
use crate::Error;
use crate::worker::aside;

pub(super) async fn run(link: &mut Link<'_>, items: &[Upload]) -> Result<Vec<Uploaded>, Error> {
    let source = Source::new(items.to_vec());
    let (total, source) = aside(usize::MAX, || (source.total_size(), source)).await;
    let (mut uploaded, mut sent) = (Vec::<Uploaded>::new(), 0);
    let mut next = read(source, link.chunk()).await;
    loop {
        let (source, batch) = next?;
        let Some(item) = items.get(uploaded.len()) else {
            return Ok(uploaded);
        };
        link.report("copying", item.dest.name(), sent, total);
        let reading = read(source, link.chunk());
        let sending = link.write(&batch);
        let answer;
        (next, answer) = tokio::join!(reading, sending);

        let written: Vec<Uploaded> = answer?.items(batch.completes.len())?;
        for (mut written, content) in written.into_iter().zip(batch.completes) {
            written.checksum = None;
            if let Some((size, checksum)) = content {
                (written.size, written.checksum) = (size, Some(checksum));
            }
            uploaded.push(written);
        }
        sent += batch.bytes.len() as u64;
    }
}

async fn read(mut source: Source, limit: usize) -> Result<(Source, Batch), Error> {
    aside(usize::MAX, move || {
        source.next(limit).map(|batch| (source, batch))
    })
    .await
}

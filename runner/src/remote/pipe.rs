//! A runner at the far end of a command such as `ssh` or `srun`, each frame behind its length.

use super::line::Opened;
use super::process::Process;
use crate::output::diagnostic::print_notice;
use futures::{StreamExt, sink, stream};
use kerf_protocol::MOST_FRAME_BYTES;
use std::io;
use std::pin::pin;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

/// A command that takes longer has its words shown as they come, such as that its job is queued.
const PROMPT: Duration = Duration::from_secs(3);
/// After this many times [`PROMPT`] without a word, kerf says what it waits for.
const QUIET_ROUNDS: u32 = 4;

pub async fn open(name: &str, words: &[String], hello: String) -> Opened {
    let program = &words[0];
    let (mut process, input, output) =
        Process::start(words).map_err(|error| format!("cannot start {program}: {error}"))?;
    let (mut input, mut output) = (BufWriter::new(input), BufReader::new(output));
    // A command that has failed already is found out by reading.
    let _ = write_frame(&mut input, hello.as_bytes()).await;
    let greeting = {
        let mut greeting = pin!(read_greeting(&mut output));
        let mut rounds = 0;
        loop {
            match timeout(PROMPT, greeting.as_mut()).await {
                Ok(greeting) => break greeting,
                Err(_) => rounds += 1,
            }
            process.new_words().iter().for_each(|line| print_notice(&format!("{name}: {line}")));
            if rounds == QUIET_ROUNDS {
                print_notice(&format!("waiting for {name}, whose {program} has not reached `kerf serve --stdio` yet"));
            }
        }
    };
    let greeting = match greeting {
        Ok(Ok(greeting)) => greeting,
        Ok(Err(banner)) => {
            return Err(format!(
                "{program} printed `{banner}` in place of kerf's greeting; \
                 a shell's start-up files there must print nothing to standard output, and it must get no terminal"
            ));
        }
        Err(_) => return Err(process.cause_of_end().await),
    };
    let outgoing = sink::unfold(input, |mut input, frame: Vec<u8>| async move {
        write_frame(&mut input, &frame).await.map(|()| input).map_err(|error| error.to_string())
    });
    let incoming = stream::unfold((output, process), |(mut output, mut process)| async move {
        let frame = match read_frame(&mut output).await {
            Ok(frame) => Ok(frame),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(error.to_string()),
            Err(_) => Err(process.cause_of_end().await),
        };
        Some((frame, (output, process)))
    });
    Ok((greeting, Box::pin(outgoing), incoming.boxed()))
}

/// The inner error is the start of whatever else came first.
async fn read_greeting(output: &mut BufReader<ChildStdout>) -> io::Result<Result<String, String>> {
    // No greeting is so long that its length would start with anything but zero, and no text starts so.
    if output.fill_buf().await?.first().is_none_or(|byte| *byte == 0) {
        let frame = String::from_utf8_lossy(&read_frame(output).await?).into_owned();
        return Ok(if frame.contains("\"type\"") { Ok(frame) } else { Err(format!("{frame:.80}")) });
    }
    let mut banner = Vec::new();
    let _ = timeout(Duration::from_millis(300), output.take(400).read_until(0, &mut banner)).await;
    let banner = String::from_utf8_lossy(&banner);
    Ok(Err(format!("{:.80}", banner.trim().lines().next().unwrap_or_default().trim_end_matches('\0'))))
}

async fn read_frame(output: &mut BufReader<ChildStdout>) -> io::Result<Vec<u8>> {
    let length = output.read_u32().await? as usize;
    if length > MOST_FRAME_BYTES {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "something other than kerf has printed to its pipe"));
    }
    let mut frame = vec![0; length];
    output.read_exact(&mut frame).await?;
    Ok(frame)
}

async fn write_frame(input: &mut BufWriter<ChildStdin>, frame: &[u8]) -> io::Result<()> {
    input.write_u32(frame.len() as u32).await?;
    input.write_all(frame).await?;
    input.flush().await
}

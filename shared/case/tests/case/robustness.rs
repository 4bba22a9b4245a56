//! Scripts and SPIR-V text that are saved oddly, damaged, or far too demanding.

use crate::scripts::{amber, script_plan, vkscript};
use crate::*;
use std::time::{Duration, Instant};

fn samples() -> [String; 3] {
    let commands = "STRUCT S STRIDE 32\n vec2<float> p OFFSET 0\n int8 q\nEND\nBUFFER s DATA_TYPE S STD140 DATA 1.5 2 -3 END\n\
        IMAGE i FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 2 FILL 0\nBUFFER m DATA_TYPE mat2x3<double> SIZE 2 FILL 1\n\
        DERIVE_PIPELINE p FROM ab\n ATTACH scale ENTRY_POINT main SPECIALIZE 5 AS uint32 2\n \
        BIND BUFFER s AS storage_dynamic DESCRIPTOR_SET 0 BINDING 1 OFFSET 0 DESCRIPTOR_RANGE 32\nEND\n\
        RUN p 1 1 1\nEXPECT s IDX 0 TOLERANCE 1% EQ 1 2 3\nREPEAT 2\n RUN ab 2 1 1 # twice\n COPY b TO a\nEND\nRUN ac 2 1 1\n\
        EXPECT b EQ_BUFFER c\nEXPECT a RMSE_BUFFER b TOLERANCE 0.5\nEXPECT b IDX 4 \\\n LT 70 80\nEXPECT i IDX 0 0 SIZE 2 1 EQ_RGB 0 0 0";
    let test = "ssbo 0:0 subdata vec4 0 1 2 3 4.5\nssbo 1 64\nuniform ubo 2 mat2x3 0 1 2 3 4 5 6\ntolerance 0.1 1% 2 3\n\
        compute entrypoint main\ncompute 1 1 1\nprobe ssbo float 1 0 ~= 1 2\nssbo 1 subdata int16_t 6 -1\ncompute 1 1 1\n\
        probe ssbo i64vec2 1 16 != 0 0\nprobe ssbo vec4 0 0 >= 1 2 3 4";
    [amber(commands), vkscript(test), vulkan::SCALE.into()]
}

fn open(bytes: &[u8], sample: usize) -> Result<Plan, CaseError> {
    let options = kerf_case::Options { extension: Some(["amber", "vkscript", "spvasm"][sample]), ..Default::default() };
    Case::open(bytes, &options)?.plan(&NoFiles)
}

#[test]
fn encodings_line_ends_and_tabs_make_no_difference() {
    for (sample, clean) in samples().iter().enumerate() {
        let essence = |bytes: &[u8]| {
            let Plan { job, outputs, .. } = open(bytes, sample).unwrap();
            (job.binary().to_vec(), job.buffers, job.passes, format!("{outputs:?}"))
        };
        let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved = [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace('\n', "\r"),
            clean.replace(' ', "\t"),
            clean.replace('\n', " \t\n"),
            clean.trim_end().into(),
        ];
        for (how, bytes) in saved.map(String::into_bytes).into_iter().chain([utf16]).enumerate() {
            assert!(essence(&bytes) == essence(clean.as_bytes()), "sample {sample}, way {how}");
        }
    }
}

#[test]
fn mutated_scripts_and_modules_never_panic() {
    const PIECES: &str =
        "0|1|3|-1|255|65535|4294967295|18446744073709551615|1e999|nan|0x|0.5|%|\"|\\|#|é|\u{a0}|\n|END|[|:||";
    let (pieces, mut random): (Vec<&str>, _) = (PIECES.split('|').collect(), Random(1));
    for (sample, text) in samples().iter().enumerate() {
        let words: Vec<&str> = text.split_inclusive([' ', '\n']).filter(|word| *word != " ").collect();
        // Scripts are mutated outside their shader, since the third sample is that shader.
        let first =
            if sample < 2 { words.iter().position(|word| word.starts_with("OpFunctionEnd")).unwrap() } else { 0 };
        let (rounds, mut refused) = (1500, 0);
        for _ in 0..rounds {
            let mut mutant: Vec<String> = words.iter().map(|word| word.to_string()).collect();
            for _ in 0..=random.below(2) {
                let at = first + random.below(words.len() - first);
                let (word, end) = words[at].split_at(words[at].trim_end().len());
                let piece = pieces[random.below(pieces.len())];
                mutant[at] = match random.below(4) {
                    0 => format!("{}{end}", words[first + random.below(words.len() - first)].trim()),
                    1 => format!("{word}{piece}{end}"),
                    _ => format!("{piece}{end}"),
                };
            }
            let mutant = mutant.concat();
            match std::panic::catch_unwind(|| open(mutant.as_bytes(), sample)).unwrap_or_else(|_| panic!("{mutant}")) {
                Ok(plan) => assert_eq!(plan.job.check(), Ok(()), "{mutant}"),
                Err(error) => {
                    assert!(error.diagnostic.span.is_none_or(|span| mutant.get(span.range()).is_some()), "{mutant}");
                    refused += 1;
                }
            }
        }
        assert!((rounds / 4..rounds - 20).contains(&refused), "sample {sample}: {refused}");
    }
}

#[test]
fn a_script_cut_anywhere_never_panics() {
    for (sample, text) in samples().iter().enumerate().take(2) {
        let start = text.find("OpFunctionEnd").unwrap();
        let opened = (start..text.len()).filter(|&end| open(&text.as_bytes()[..end], sample).is_ok()).count();
        assert!((1..text.len() - start).contains(&opened));
    }
}

#[test]
fn a_script_past_a_limit_is_refused_at_once() {
    let nested: String = (0..40).map(|level| format!("STRUCT S{}\nS{level} x\nS{level} y\nEND\n", level + 1)).collect();
    let large = "BUFFER d DATA_TYPE uint32 SIZE 8000000 FILL 0\nDERIVE_PIPELINE p FROM ab\n\
                 BIND BUFFER d AS storage DESCRIPTOR_SET 0 BINDING 1\nEND\n";
    let shaders: String = (0..200).map(|it| format!("SHADER compute s{it} GLSL VIRTUAL_FILE f\n")).collect();
    for (text, unit) in [
        (amber(&format!("VIRTUAL_FILE f\n{}\nEND\n{shaders}", " ".repeat(1 << 20))), "bytes of source"),
        (amber("BUFFER d DATA_TYPE vec4<double> SIZE 4294967295 FILL 1"), "bytes of buffers"),
        (
            amber("IMAGE d FORMAT R8_UINT DIM_3D WIDTH 4000000000 HEIGHT 4000000000 DEPTH 4000000000"),
            "bytes of buffers",
        ),
        (amber("REPEAT 4000000000\nRUN ab 1 1 1\nEND"), "commands"),
        (amber("REPEAT 2000\nRUN ab 1 1 1\nEND"), "passes"),
        (amber("RUN ab 65536 1 1"), "workgroups along one axis"),
        (amber("RUN ab 65535 65535 65535"), "invocations"),
        (amber(&format!("STRUCT S0\nfloat x\nEND\n{nested}")), "numbers in a struct"),
        (amber(&format!("{large}REPEAT 1000\nRUN p 1 1 1\nEXPECT d IDX 0 EQ 1\nEND")), "bytes of buffers"),
        (
            amber(
                "IMAGE d FORMAT R8_UNORM DIM_2D WIDTH 8192 HEIGHT 8192\nEXPECT d IDX 0 0 SIZE 8192 8192 EQ_RGB 0 0 0",
            ),
            "numbers to check",
        ),
        (vkscript("ssbo 0 subdata uint 4294967292 1"), "bytes of buffers"),
        (vkscript("ssbo 0 4294967295"), "bytes of buffers"),
    ] {
        let start = Instant::now();
        let message = script_plan(&text).unwrap_err().diagnostic.message;
        assert!(message.contains(unit) && message.contains("over kerf's limit"), "{unit}: {message}");
        assert!(start.elapsed() < Duration::from_secs(5), "{unit}");
    }
}

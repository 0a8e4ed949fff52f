//! Continues a text with GPT-2, greedily: generate MODEL_FOLDER PROMPT [TOKENS]
//!
//! The folder has the config.json, model.safetensors and tokenizer.json of distilgpt2 or gpt2.

mod gpt2;

use gpt2::{Config, Gpt2};
use std::process::ExitCode;
use tokenizers::Tokenizer;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Returns the model, and the token that ends a text.
fn load(folder: &str) -> Result<(Gpt2, u32)> {
    let path = format!("{folder}/config.json");
    let text = std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
    let json: serde_json::Value =
        serde_json::from_slice(&text).map_err(|error| format!("{path}: {error}"))?;
    let count =
        |key| json[key].as_i64().filter(|&count| count > 0).ok_or(format!("{path} lacks {key}"));
    if json["model_type"] != "gpt2" || json["activation_function"] != "gelu_new" {
        return Err(format!("{path} does not describe a GPT-2").into());
    }
    let epsilon = json["layer_norm_epsilon"].as_f64().unwrap_or(1e-5);
    let config = Config { heads: count("n_head")?, epsilon };
    let model = Gpt2::load(&format!("{folder}/model.safetensors"), count("n_layer")?, config)?;
    Ok((model, count("eos_token_id")?.try_into()?))
}

fn generate(folder: &str, prompt: &str, count: u16) -> Result<String> {
    let (model, end) = load(folder)?;
    let path = format!("{folder}/tokenizer.json");
    let tokenizer = Tokenizer::from_file(&path).map_err(|error| format!("{path}: {error}"))?;
    let mut ids = tokenizer.encode(prompt, false)?.get_ids().to_vec();
    if ids.is_empty() {
        ids.push(end);
    }
    let mut cache = model.cache(ids.len() as i64 + i64::from(count))?;
    let mut read = 0;
    for _ in 0..count {
        let next = model.forward(&ids[read..], &mut cache)?.argmax()?.to_scalar()?;
        if next == end {
            break;
        }
        read = ids.len();
        ids.push(next);
    }
    tokenizer.decode(&ids, true)
}

fn run(words: &[String]) -> Result<String> {
    let (folder, prompt, count) = match words {
        [_, folder, prompt] => (folder, prompt, 40),
        [_, folder, prompt, count] => {
            (folder, prompt, count.parse().map_err(|error| format!("TOKENS: {error}"))?)
        }
        _ => return Err("usage: generate MODEL_FOLDER PROMPT [TOKENS]".into()),
    };
    torchc::inference_mode(|| generate(folder, prompt, count))
}

fn main() -> ExitCode {
    match run(&std::env::args().collect::<Vec<_>>()) {
        Ok(text) => println!("{text}"),
        Err(error) => {
            eprintln!("generate: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

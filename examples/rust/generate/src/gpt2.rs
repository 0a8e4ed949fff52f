//! GPT-2, over the weights as transformers names them.

use std::collections::HashMap;
use torchc::{
    Error, ErrorKind, GeluOptions, LayerNormOptions, Result, ScaledDotProductAttentionOptions,
    Tensor,
};

/// What the weights' shapes do not tell.
pub struct Config {
    pub heads: i64,
    pub epsilon: f64,
}

struct Weights(HashMap<String, Tensor>);

impl Weights {
    fn take(&mut self, name: &str) -> Result<Tensor> {
        let found = self.0.remove(name).or_else(|| self.0.remove(&format!("transformer.{name}")));
        found.ok_or_else(|| Error::new(ErrorKind::Key, format!("the weights lack {name}")))
    }

    fn affine(&mut self, name: &str) -> Result<Affine> {
        Ok(Affine {
            weight: self.take(&format!("{name}.weight"))?,
            bias: self.take(&format!("{name}.bias"))?,
        })
    }
}

struct Affine {
    weight: Tensor,
    bias: Tensor,
}

impl Affine {
    /// GPT-2 stores its matrices as inputs by outputs.
    fn project(&self, x: &Tensor) -> Result<Tensor> {
        self.bias.addmm(x, &self.weight)
    }

    fn normalize(&self, x: &Tensor, eps: f64) -> Result<Tensor> {
        let (weight, bias) = (Some(&self.weight), Some(&self.bias));
        x.layer_norm_with(
            &[x.size(-1)?],
            LayerNormOptions { weight, bias, eps, ..Default::default() },
        )
    }
}

struct Block {
    attention_norm: Affine,
    attention_in: Affine,
    attention_out: Affine,
    mlp_norm: Affine,
    mlp_in: Affine,
    mlp_out: Affine,
}

/// The keys and values of the tokens so far, so that each token passes through the model once.
pub struct Cache {
    /// For each block, 2 x heads x capacity x head width.
    blocks: Vec<Tensor>,
    length: i64,
}

pub struct Gpt2 {
    config: Config,
    tokens: Tensor,
    positions: Tensor,
    blocks: Vec<Block>,
    final_norm: Affine,
}

impl Gpt2 {
    pub fn load(path: &str, layers: i64, config: Config) -> Result<Self> {
        let mut weights = Weights(torchc::load(path)?.decode()?);
        let block = |index| {
            let mut part = |name| weights.affine(&format!("h.{index}.{name}"));
            Ok(Block {
                attention_norm: part("ln_1")?,
                attention_in: part("attn.c_attn")?,
                attention_out: part("attn.c_proj")?,
                mlp_norm: part("ln_2")?,
                mlp_in: part("mlp.c_fc")?,
                mlp_out: part("mlp.c_proj")?,
            })
        };
        Ok(Self {
            config,
            blocks: (0..layers).map(block).collect::<Result<_>>()?,
            tokens: weights.take("wte.weight")?,
            positions: weights.take("wpe.weight")?,
            final_norm: weights.affine("ln_f")?,
        })
    }

    /// An empty cache with room for that many tokens.
    pub fn cache(&self, capacity: i64) -> Result<Cache> {
        let (limit, heads) = (self.positions.size(0)?, self.config.heads);
        if capacity > limit {
            let message = format!("that makes {capacity} tokens, and the model takes {limit}");
            return Err(Error::new(ErrorKind::Value, message));
        }
        let shape = [2, heads, capacity, self.tokens.size(1)? / heads];
        let blocks = self.blocks.iter().map(|_| self.tokens.new_empty(&shape));
        Ok(Cache { blocks: blocks.collect::<Result<_>>()?, length: 0 })
    }

    /// Reads a whole prompt, or one more token. Returns the scores for the token after that.
    pub fn forward(&self, ids: &[u32], cache: &mut Cache) -> Result<Tensor> {
        let (start, end) = (cache.length, cache.length + ids.len() as i64);
        let ids = Tensor::from_value(ids)?;
        let mut x = (self.tokens.at(&ids)? + self.positions.at(start..end))?;
        for (block, past) in self.blocks.iter().zip(&cache.blocks) {
            let normal = block.attention_norm.normalize(&x, self.config.epsilon)?;
            x = (x + self.attend(block, &normal, &past.at((.., .., ..end))?, start))?;
            let normal = block.mlp_norm.normalize(&x, self.config.epsilon)?;
            let hidden =
                block.mlp_in.project(&normal)?.gelu_with(GeluOptions { approximate: "tanh" })?;
            x = (x + block.mlp_out.project(&hidden))?;
        }
        cache.length = end;
        self.final_norm.normalize(&x.at(-1)?, self.config.epsilon)?.linear(&self.tokens)
    }

    fn attend(&self, block: &Block, x: &Tensor, past: &Tensor, start: i64) -> Result<Tensor> {
        let count = x.size(0)?;
        let parts = block.attention_in.project(x)?.view(&[count, 3, self.config.heads, -1])?;
        let parts = parts.permute(&[1, 2, 0, 3])?;
        past.set_at((.., .., start..), &parts.at(1..)?)?;
        // Within a prompt, no token may see those after it. A later token sees them all.
        let options =
            ScaledDotProductAttentionOptions { is_causal: start == 0, ..Default::default() };
        let (queries, keys, values) = (parts.at(..1)?, past.at(..1)?, past.at(1..)?);
        let mixed = queries.scaled_dot_product_attention_with(&keys, &values, options)?;
        block.attention_out.project(&mixed.transpose(1, 2)?.reshape(&[count, -1])?)
    }
}

//! Prices a call option by simulating the stock's paths: `cargo run --example monte_carlo`.

use ka::prelude::*;
use ka::random::Philox;
use ka::{algorithms, closure};

const PATHS: usize = 1 << 20;
const STEPS: u32 = 12;

/// The Black-Scholes formula's price for the option in `main`.
const EXACT_PRICE: f32 = 10.450_584;

/// The right to buy a stock for `strike` in a year.
#[derive(Clone, Copy, ka::Value)]
struct Call {
    spot: f32,
    strike: f32,
    rate: f32,
    volatility: f32,
}

#[ka::device]
impl Call {
    /// What it pays on one random path, in today's money.
    fn simulate(self, mut rng: Philox) -> f32 {
        let years = 1.0 / STEPS as f32;
        let drift = (self.rate - 0.5 * self.volatility * self.volatility) * years;
        let growth: f32 = (0..STEPS).map(|_| drift + self.volatility * years.sqrt() * rng.normal::<f32>()).sum();
        (self.spot * growth.exp() - self.strike).max(0.0) * (-self.rate).exp()
    }
}

fn main() -> ka::Result<()> {
    let device = Device::best()?;
    let (call, seed) = (Call { spot: 100.0, strike: 100.0, rate: 0.05, volatility: 0.2 }, 2024);

    // Each path has a stream of random numbers of its own, so no payoff is stored and every device draws the same.
    let moments = closure!(|path: usize| {
        let payoff = call.simulate(Philox::new(seed, path as u64));
        [payoff, payoff * payoff]
    });
    let (mut sums, plus) = (device.alloc(1)?, closure!(|a: [f32; 2], b: [f32; 2]| [a[0] + b[0], a[1] + b[1]]));
    algorithms::map_reduce(&device, &mut sums, PATHS, moments, [0.0; 2], plus)?;

    let [mean, mean_square] = sums.read_at(0)?.map(|sum| sum / PATHS as f32);
    let error = ((mean_square - mean * mean) / PATHS as f32).sqrt();
    println!("{PATHS} paths on {device} give {mean:.3} ± {error:.3}. The formula gives {EXACT_PRICE:.3}.");
    assert!((mean - EXACT_PRICE).abs() < 4.0 * error);
    Ok(())
}

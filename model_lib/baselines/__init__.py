"""Other forecasters, behind the same interface as Lag-Llama Retail."""

fn main() -> anyhow::Result<()> {
    whysh::cli::run()
}

fn main() -> anyhow::Result<()> {
    print!("{}", zonewarden_crds::yaml()?);
    Ok(())
}

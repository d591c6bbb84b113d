fn main() -> std::process::ExitCode {
    loopgen::main()
}

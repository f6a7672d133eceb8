from mixwright.cli.main import main

main()

from sme.cli import main

main()

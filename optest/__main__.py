from optest._cli import main

main()

from entrofit.cli import main

main(prog_name="entrofit")

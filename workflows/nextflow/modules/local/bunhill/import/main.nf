include { BUNHILL_STEP as BUNHILL_IMPORT } from '../step'
